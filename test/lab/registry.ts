import type { ChildProcess } from 'node:child_process';
import { openSync, writeFileSync } from 'node:fs';
import { connect } from 'node:net';
import { join } from 'node:path';
import { authority, REGISTRY_NAME } from './build/certificates.js';
import { debian } from './build/debian.js';
import { images } from './build/images.js';
import { kill, spawnTied, waitFor } from './process.js';

/** The registries as guests name them. All serve the same images; only `main` runs until a scenario starts another. */
export const REGISTRIES = {
  main: `${REGISTRY_NAME}:5000`,
  second: `${REGISTRY_NAME}:5001`,
  third: `${REGISTRY_NAME}:5002`,
};

export const CREDENTIALS = { username: 'lab', password: 'lab-password' };
const HTPASSWD = 'lab:$2b$04$abcdefghijklmnopqrstuuRmh8HtELSGLRIbn8Tav9ZLLfCC8wwMW\n';

export interface RegistrySettings {
  /** The name of the CA that signs its certificate; any new name makes a new CA. Without one it speaks plain HTTP. */
  ca?: string;
  /** Ask for CREDENTIALS. */
  password?: boolean;
  /** Ask for a client certificate from the same CA. */
  clientCert?: boolean;
}

/** A real docker-registry on this machine's loopback. */
export class Registry {
  private child?: ChildProcess;

  constructor(
    readonly host: string,
    readonly localPort: number,
    private readonly folder: string,
  ) {}

  /** Starts or restarts it, and returns the entry for the `registries` variable that it then needs. */
  async serve({ ca, password, clientCert }: RegistrySettings): Promise<Record<string, unknown>> {
    await this.stop();
    const file = (extension: string): string => join(this.folder, `registry-${this.localPort}.${extension}`);
    const certs = ca === undefined ? undefined : await authority(ca);
    const tls = certs && {
      certificate: join(certs, 'server.crt'),
      key: join(certs, 'server.key'),
      clientcas: clientCert ? [join(certs, 'ca.crt')] : undefined,
    };
    const config = {
      version: '0.1',
      storage: {
        filesystem: { rootdirectory: await images() },
        maintenance: { uploadpurging: { enabled: false }, readonly: { enabled: true } },
      },
      http: { addr: `127.0.0.1:${this.localPort}`, tls },
      auth: password ? { htpasswd: { realm: 'lab', path: file('htpasswd') } } : undefined,
    };
    writeFileSync(file('htpasswd'), HTPASSWD);
    writeFileSync(file('json'), JSON.stringify(config));
    const log = openSync(file('log'), 'a');
    const program = join(await debian(), 'files/usr/bin/docker-registry');
    this.child = spawnTied([program, 'serve', file('json')], { stdio: ['ignore', log, log] });
    await waitFor(`the registry (see ${file('log')})`, () => this.listening(), { seconds: 60, every: 0.1 });
    return {
      host: this.host,
      ...(certs ? { ca_file: join(certs, 'ca.crt') } : { plain_http: true }),
      ...(certs &&
        clientCert && { client_cert_file: join(certs, 'client.crt'), client_key_file: join(certs, 'client.key') }),
      ...(password && CREDENTIALS),
    };
  }

  async stop(): Promise<void> {
    if (this.child) await kill(this.child);
  }

  private listening(): Promise<boolean> {
    return new Promise((resolve, reject) => {
      const socket = connect(this.localPort, '127.0.0.1', () => {
        socket.destroy();
        resolve(true);
      }).on('error', reject);
    });
  }
}
