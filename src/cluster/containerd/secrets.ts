import type { Value } from '../../document/value.js';
import { passwordsInUrls } from '../../vars/secrets.js';
import type { Containerd } from '../observe/containerd.js';
import { isSecretKey } from './judge.js';
import { credentialsIn } from './keys.js';
import { recordIn } from './shared.js';
import { type Key, leavesOf, tomlIn } from './toml.js';

/** The passwords, tokens and keys of headers in a host's files, also those that tsplay has replaced. */
export function secretsIn({ texts, environment }: Containerd): string[] {
  const leaves = [...texts].flatMap(([path, text]) => {
    const record = recordIn(text, path).map(({ key, was = '' }) => ({ [key.at(-1) ?? '']: was }));
    return [tomlIn(text), ...record].flatMap((table) => (typeof table === 'string' ? [] : leavesOf(table)));
  });
  const inUrls = [...texts.values(), ...Object.values(environment)].flatMap(passwordsInUrls);
  const named = leaves.flatMap(([key, value]: [Key, Value]) => {
    const isHeader = key.some((name) => /^headers?$/.test(name)) && /auth|key|token|secret/i.test(key.at(-1) ?? '');
    const values = isSecretKey(key) || isHeader ? [value].flat().map(String) : [];
    return key.at(-1) === 'auth' ? [...values, credentialsIn({ auth: value }).password] : values;
  });
  return [...inUrls, ...named];
}
