import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { run } from '../process.js';
import { cached } from './cache.js';

export const REGISTRY_NAME = 'registry.lab.test';

/** A folder with a CA of its own (ca.crt) and what it signed: server.crt, server.key, client.crt and client.key. */
export function authority(name: string): Promise<string> {
  return cached(`ca-${name}`, REGISTRY_NAME, async (cwd) => {
    const openssl = (args: string): Promise<string> => run(['openssl', ...args.split(' ')], { cwd });
    const newKey = '-newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes';
    await openssl(`req -x509 ${newKey} -days 3650 -subj /CN=lab-ca-${name} -keyout ca.key -out ca.crt`);
    for (const use of ['server', 'client']) {
      writeFileSync(join(cwd, 'extensions'), `subjectAltName=DNS:${REGISTRY_NAME}\nextendedKeyUsage=${use}Auth\n`);
      await openssl(`req ${newKey} -subj /CN=lab-${use} -keyout ${use}.key -out request`);
      await openssl(
        `x509 -req -in request -CA ca.crt -CAkey ca.key -CAcreateserial -days 3650 -extfile extensions -out ${use}.crt`,
      );
    }
  });
}
