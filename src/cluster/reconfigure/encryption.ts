// Turning encryption at rest on or off, or changing its key, while every API server can read what any other writes.
import { isDeepStrictEqual } from 'node:util';
import type { Value } from '../../document/value.js';
import { sha256 } from '../digest.js';
import { parsed } from '../observe/answers.js';
import { ENCRYPTION } from './api-server.js';

/** Every API server learns the new key, then each writes with it. The Secrets are written again before the last. */
export const STAGES = ['read', 'write', 'final'] as const;
export type Stage = (typeof STAGES)[number];

const PLAIN = { identity: {} };

/** etcd's values carry the key's name, so the name comes from the key. */
function providerOf(secret: string): Value {
  if (secret === '') return PLAIN;
  const name = sha256(secret).slice(0, 12);
  return { secretbox: { keys: [{ name, secret }] } };
}

function providersIn(text: string): Value[] {
  return parsed(ENCRYPTION, "tsplay's config for encryption", () => [...JSON.parse(text).resources[0].providers]);
}

export const keysIn = (text: string): string[] => [...text.matchAll(/"secret":"([^"]+)"/g)].map(([, key = '']) => key);

/** The file's text at a stage, or null if there is to be none. `current` is the one in use. The first provider writes. */
export function encryptionAt(stage: Stage, secret: string, current: string | null): string | null {
  if (stage === 'final' && secret === '') return null;
  const [wanted, held] = [providerOf(secret), current === null ? [PLAIN] : providersIn(current)];
  const all = { read: [...held, wanted, PLAIN], write: [wanted, ...held, PLAIN], final: [wanted] }[stage];
  const providers = all.filter((each, index) => all.findIndex((other) => isDeepStrictEqual(other, each)) === index);
  const resources = [{ resources: ['secrets'], providers }];
  return `${JSON.stringify({ apiVersion: 'apiserver.config.k8s.io/v1', kind: 'EncryptionConfiguration', resources })}\n`;
}
