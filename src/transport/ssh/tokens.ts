import { createHash } from 'node:crypto';
import { homedir, hostname } from 'node:os';
import { UnreachableError } from '../connection.js';
import { localUser } from '../local.js';

export interface Tokens {
  readonly alias: string;
  readonly host: string;
  readonly port: number;
  readonly user: string;
}

/** `host:port`, for messages. */
export function placeOf({ host, port }: Tokens): string {
  return host.includes(':') ? `[${host}]:${port}` : `${host}:${port}`;
}

const VALUES: Readonly<Record<string, (tokens: Tokens) => string>> = {
  C: ({ host, port, user }) => createHash('sha1').update(`${hostname()}${host}${port}${user}`).digest('hex'),
  d: () => homedir(),
  h: ({ host }) => host,
  i: () => String(process.getuid?.()),
  k: ({ alias }) => alias,
  L: () => hostname().replace(/\..*/, ''),
  l: () => hostname(),
  n: ({ alias }) => alias,
  p: ({ port }) => String(port),
  r: ({ user }) => user,
  u: () => localUser(),
};

/** Fills in `%h` and its kind. In a command they may stand inside any quotes, so only plain words are let through. */
export function expand(text: string, tokens: Tokens, isCommand: boolean = false): string {
  return text.replace(/%(.?)/g, (whole, token: string) => {
    if (token === '%') return '%';
    const value = VALUES[token]?.(tokens);
    if (value === undefined) throw new UnreachableError(`${whole} in "${text}" is not a token of ssh: write %% for %`);
    if (isCommand && /^-|[^\w.:@%+=,/-]/.test(value)) {
      throw new UnreachableError(`"${value}" is not a plain word, so it cannot stand for ${whole} in a command`);
    }
    return value;
  });
}

export function expandPath(text: string, tokens: Tokens): string {
  return expand(text, tokens)
    .replace(/^~(?=\/|$)/, () => homedir())
    .replace(/\$\{(\w+)\}/g, (_, name: string) => process.env[name] ?? '');
}
