import { readFileSync } from 'node:fs';
import { connect } from 'node:net';
import ssh2 from 'ssh2';
import { type Target, UnreachableError } from '../connection.js';
import type { Link, Services } from '../link.js';
import { localUser } from '../local.js';
import { SshLink } from './ssh-link.js';

export function dial(target: Target, _services: Services, _signal: AbortSignal): Promise<Link> {
  const { address, port = 22, user = localUser() } = target;
  const known = /UserKnownHostsFile=(\S+)/.exec(target.sshArgs ?? '')?.[1];
  return new Promise((resolve, reject) => {
    const sock = connect({ host: address, port, noDelay: true });
    const client = new ssh2.Client();
    client.on('error', (error) => reject(new UnreachableError(`cannot connect to ${address}: ${error.message}`)));
    client.on('ready', () => resolve(new SshLink(client, user, address, () => sock.destroy())));
    client.connect({
      sock,
      username: user,
      password: target.password,
      privateKey: target.privateKeyFile && readFileSync(target.privateKeyFile),
      hostVerifier: (key: Buffer) =>
        /StrictHostKeyChecking=(no|accept-new)/.test(target.sshArgs ?? '') ||
        (known !== undefined && readFileSync(known, 'utf8').includes(key.toString('base64'))),
    });
  });
}
