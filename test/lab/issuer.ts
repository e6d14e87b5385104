// An OpenID Connect issuer that the guests reach on the second registry's port.
import { generateKeyPairSync, sign } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:https';
import { join } from 'node:path';
import { authority } from './build/certificates.js';
import { type Lab, REGISTRIES } from './lab.js';

export async function startIssuer(lab: Lab) {
  const folder = await authority('second');
  const issuer = `https://${REGISTRIES.second}`;
  const { publicKey, privateKey } = generateKeyPairSync('rsa', { modulusLength: 2048 });
  const keys = [{ ...publicKey.export({ format: 'jwk' }), kid: 'lab', alg: 'RS256', use: 'sig' }];
  const tls = { cert: readFileSync(join(folder, 'server.crt')), key: readFileSync(join(folder, 'server.key')) };
  const server = createServer(tls, (request, response) => {
    const body = request.url === '/keys' ? { keys } : { issuer, jwks_uri: `${issuer}/keys` };
    response.writeHead(200, { 'content-type': 'application/json' }).end(JSON.stringify(body));
  }).listen(lab.registries.second.localPort, '127.0.0.1');
  const part = (value: object) => Buffer.from(JSON.stringify(value)).toString('base64url');
  return {
    /** For the setting `oidc`. */
    settings: { issuer_url: issuer, client_id: 'lab', username_prefix: 'lab:', ca_file: join(folder, 'ca.crt') },
    tokenFor(sub: string): string {
      const text = `${part({ alg: 'RS256', kid: 'lab' })}.${part({ iss: issuer, aud: 'lab', sub, exp: Math.floor(Date.now() / 1000) + 3600 })}`;
      return `${text}.${sign('sha256', Buffer.from(text), privateKey).toString('base64url')}`;
    },
    stop(): void {
      server.close().closeAllConnections();
    },
  };
}
