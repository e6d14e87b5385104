// A real docker-registry on loopback, with the token server and the proxy that may stand before it.
import { type ChildProcess, execFileSync } from 'node:child_process';
import { createSign, randomUUID, X509Certificate } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer, type RequestListener, type Server } from 'node:http';
import { createServer as createTlsServer } from 'node:https';
import { type AddressInfo, connect } from 'node:net';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { hashSync } from 'bcryptjs';
import { workspace } from '../../support/cli.js';
import { freePort, spawnTethered, untilPrinted } from '../../support/sshd.js';

/** scripts/setup.js unpacks it there. */
const PROGRAM = fileURLToPath(new URL('../../../.cache/docker-registry/usr/bin/docker-registry', import.meta.url));

export const hasRegistry = existsSync(PROGRAM);
export const LOGIN = { username: 'pull', password: String.raw`a "b" \n $(c): é` };
/** A name that only the proxy knows. */
export const BEHIND = 'registry.example.test';

const children: ChildProcess[] = [];
const servers: Server[] = [];

export function stopServers(): void {
  for (const child of children.splice(0)) child.kill();
  for (const server of servers.splice(0)) server.close().closeAllConnections();
}

/** A CA, and one certificate of it that serves as a server's and a client's. */
export function authority() {
  const cwd = workspace({ extensions: `subjectAltName=IP:127.0.0.1,DNS:${BEHIND}\n` });
  const openssl = (args: string) => execFileSync('openssl', args.split(' '), { cwd, stdio: 'pipe' });
  const newKey = '-newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes';
  openssl(`req -x509 ${newKey} -subj /CN=${randomUUID()} -keyout ca.key -out ca`);
  openssl(`req ${newKey} -subj /CN=leaf -keyout key -out request`);
  openssl('x509 -req -in request -CA ca -CAkey ca.key -CAcreateserial -extfile extensions -out cert');
  const path = (name: string) => join(cwd, name);
  const [ca = '', cert = '', key = ''] = ['ca', 'cert', 'key'].map((name) => readFileSync(path(name), 'utf8').trim());
  return { path, ca, cert, key };
}

export type Authority = ReturnType<typeof authority>;

/** Resolves to its host and port. `login` is `basic`, or the URL of a token server. */
export async function startRegistry({ tls, clients, login }: { tls?: Authority; clients?: boolean; login?: string }) {
  const folder = workspace({ htpasswd: `${LOGIN.username}:${hashSync(LOGIN.password, 4)}\n` });
  const addr = `127.0.0.1:${await freePort()}`;
  const auth =
    login === 'basic'
      ? { htpasswd: { realm: 'test', path: join(folder, 'htpasswd') } }
      : { token: { realm: login, service: 'the registry', issuer: 'test', rootcertbundle: tls?.path('ca') } };
  const config = {
    version: '0.1',
    storage: { inmemory: {} },
    http: {
      addr,
      tls: tls && { certificate: tls.path('cert'), key: tls.path('key'), clientcas: clients ? [tls.path('ca')] : [] },
    },
    auth: login && auth,
  };
  writeFileSync(join(folder, 'config.json'), JSON.stringify(config));
  const child = spawnTethered([PROGRAM, 'serve', join(folder, 'config.json')]);
  children.push(child);
  child.stdout?.resume();
  await untilPrinted(child, 'listening on');
  return addr;
}

async function listen(server: Server): Promise<string> {
  servers.push(server);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return `127.0.0.1:${(server.address() as AddressInfo).port}`;
}

/** Gives tokens that `signer` vouches for. `heard` has the Authorization header of each request. */
export async function startTokenServer(signer: Authority, tls: Authority | undefined) {
  const heard: (string | undefined)[] = [];
  const part = (value: object) => Buffer.from(JSON.stringify(value)).toString('base64url');
  const serve: RequestListener = ({ headers, url = '' }, response) => {
    heard.push(headers.authorization);
    const right = `Basic ${Buffer.from(`${LOGIN.username}:${LOGIN.password}`).toString('base64')}`;
    if (headers.authorization !== right) return void response.writeHead(401).end();
    const now = Math.floor(Date.now() / 1000);
    const aud = new URL(url, 'http://127.0.0.1').searchParams.get('service');
    const head = part({ typ: 'JWT', alg: 'ES256', x5c: [new X509Certificate(signer.cert).raw.toString('base64')] });
    const signed = `${head}.${part({ iss: 'test', sub: LOGIN.username, aud, nbf: now - 9, exp: now + 99, access: [] })}`;
    const signature = createSign('sha256').update(signed).sign({ key: signer.key, dsaEncoding: 'ieee-p1363' });
    response.end(JSON.stringify({ token: `${signed}.${signature.toString('base64url')}` }));
  };
  const address = await listen(tls ? createTlsServer({ cert: tls.cert, key: tls.key }, serve) : createServer(serve));
  return { url: `${tls ? 'https' : 'http'}://${address}/token`, heard };
}

/** Tunnels to the loopback, whatever name is asked for. */
export async function startHttpProxy() {
  const heard: string[] = [];
  const server = createServer().on('connect', ({ url = '', headers }, client) => {
    heard.push(`${url} ${atob(headers['proxy-authorization']?.slice(6) ?? '')}`);
    const upstream = connect(Number(url.split(':')[1]), '127.0.0.1', () => client.write('HTTP/1.1 200 OK\r\n\r\n'));
    for (const socket of [client, upstream]) socket.on('error', () => undefined);
    client.pipe(upstream).pipe(client);
  });
  return { address: await listen(server), heard };
}
