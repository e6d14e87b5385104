import { createHmac, randomBytes } from 'node:crypto';
import { appendFileSync, existsSync, mkdirSync, readFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { cachedReader } from './files.js';
import { patternList } from './patterns.js';

export interface KnownKey {
  readonly marker: string | undefined;
  readonly type: string;
  readonly base64: string;
  readonly file: string;
  readonly line: number;
}

interface KnownHosts {
  readonly named: Map<string, KnownKey[]>;
  /** Hashed names and patterns, which have to be tried one by one. */
  readonly others: { readonly key: KnownKey; matches(name: string): boolean }[];
}

const readKnownHosts = cachedReader((text, file): KnownHosts => {
  const known: KnownHosts = { named: new Map(), others: [] };
  text.split('\n').forEach((line, index) => {
    const [, marker, hosts, type, base64] = /^\s*(?:(@\S+)\s+)?([^#\s]\S*)\s+(\S+)\s+(\S+)/.exec(line) ?? [];
    if (!hosts || !type || !base64) return;
    const key = { marker, type, base64, file, line: index + 1 };
    if (hosts.startsWith('|1|')) {
      const salt = Buffer.from(hosts.split('|')[2] ?? '', 'base64');
      const digest = hosts.split('|')[3];
      known.others.push({ key, matches: (name) => hash(name, salt) === digest });
    } else if (/[*?!]/.test(hosts)) known.others.push({ key, matches: patternList(hosts.split(',')) });
    else
      for (const name of hosts.toLowerCase().split(',')) known.named.set(name, [...(known.named.get(name) ?? []), key]);
  });
  return known;
});

function hash(name: string, salt: Buffer): string {
  return createHmac('sha1', salt).update(name).digest('base64');
}

/** All that the files say about `name`, which is `host` or `[host]:port`. */
export function knownKeys(files: readonly string[], name: string): KnownKey[] {
  return files.flatMap((file) => {
    const known = readKnownHosts(file);
    if (!known) return [];
    const matching = known.others.filter((entry) => entry.matches(name)).map((entry) => entry.key);
    return [...(known.named.get(name) ?? []), ...matching];
  });
}

export function addKnownKey(file: string, name: string, hashed: boolean, type: string, base64: string): void {
  const salt = randomBytes(20);
  const hosts = hashed ? `|1|${salt.toString('base64')}|${hash(name, salt)}` : name;
  mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
  const lastByte = existsSync(file) ? readFileSync(file).at(-1) : undefined;
  appendFileSync(file, `${lastByte === undefined || lastByte === 0x0a ? '' : '\n'}${hosts} ${type} ${base64}\n`);
}
