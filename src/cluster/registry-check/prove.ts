// Asks a registry's /v2/ as "docker login" does, and says what that proves.
import { oneLine } from '../../document/safe-text.js';
import type { Registry } from '../settings/registries.js';
import type { Reply, Request, Trust } from './curl.js';
import type { Target } from './targets.js';

export type Verdict =
  | { readonly kind: 'proved' }
  /** `refused`: a pull with these settings would fail. `unproved`: that cannot be told from here. */
  | { readonly kind: 'refused' | 'unproved'; readonly why: string };

export type Send = (request: Omit<Request, 'proxy'>) => Promise<Reply>;

type Answer = Extract<Reply, { kind: 'http' }>;
type Get = (url: URL, authorization?: string) => Promise<Answer | Verdict>;

const NO_TRUST: Trust = { ca: '', client_cert: '', client_key: '', skip_verify: false };

const refused = (why: string): Verdict => ({ kind: 'refused', why });
const unproved = (why: string): Verdict => ({ kind: 'unproved', why });

export async function prove(target: Target, send: Send): Promise<Verdict> {
  const { entry } = target;
  if (!URL.canParse(target.url)) return unproved('that is not a URL');
  const url = new URL(target.url);
  const get: Get = async (to, authorization) => {
    if (authorization && to.protocol !== 'https:' && !entry?.plain_http)
      return unproved(`its login goes to ${to.origin}, unencrypted, and the entry does not say plain_http`);
    const reply = await patiently(send, { url: to, trust: entry ?? NO_TRUST, authorization });
    return reply.kind === 'http' ? reply : verdictOn(reply, target, to.origin === url.origin ? 'it' : to.origin);
  };
  const first = await get(url);
  if (first.kind !== 'http') return first;
  if (first.status !== 200 && first.status !== 401) return unproved(`it answers with HTTP ${first.status}`);
  if (!entry?.username) return { kind: 'proved' };
  if (first.status === 200) return unproved('it asks for no login there, so the password could not be tried');
  return logIn(url, entry, first.challenges, get);
}

async function patiently(send: Send, request: Omit<Request, 'proxy'>): Promise<Reply> {
  let reply = await send(request);
  // Under TLS 1.3, a server that refuses a client's certificate may hang up before its reason has been read.
  // Under 1.2 the reason is part of the handshake, but not every server speaks it.
  for (const olderTls of [true, false, false]) {
    if (reply.kind !== 'cut') break;
    const again = await send({ ...request, olderTls });
    if (again.kind !== 'unreachable') reply = again;
  }
  if (reply.kind !== 'untrusted' || !request.trust.ca) return reply;
  // containerd adds a declared CA to the system's, and curl takes it in their place.
  const plain = await send({ ...request, trust: { ...request.trust, ca: '' } });
  return plain.kind === 'http' || plain.kind === 'unwelcome' ? plain : reply;
}

function verdictOn({ kind, why }: Exclude<Reply, Answer>, { entry, isComplete }: Target, who: string): Verdict {
  const undeclared = isComplete ? refused : unproved;
  if (kind === 'untrusted')
    return entry?.ca
      ? refused(`${who} shows a certificate that the declared CA does not verify (${why})`)
      : undeclared(`${who} shows a certificate that the host does not trust, and no CA is declared (${why})`);
  if (kind === 'unwelcome')
    return entry?.client_cert
      ? refused(`${who} refuses the declared client certificate (${why})`)
      : undeclared(`${who} wants a client certificate, and none is declared (${why})`);
  return unproved(kind === 'no curl' ? why : `${who} cannot be reached (${why})`);
}

async function logIn(url: URL, entry: Registry, challenges: readonly string[], get: Get): Promise<Verdict> {
  const door = doorOf(url, challenges, entry.username);
  if (!door) return unproved('it asks for a kind of login other than Basic or Bearer');
  const answer = await get(door, `Basic ${Buffer.from(`${entry.username}:${entry.password}`).toString('base64')}`);
  if (answer.kind !== 'http') return answer;
  if (answer.status === 401 || answer.status === 403)
    return refused(`it refuses the login of ${JSON.stringify(entry.username)} (HTTP ${answer.status})`);
  if (answer.status !== 200) return unproved(`it answers the login with HTTP ${answer.status}`);
  if (door === url) return { kind: 'proved' };
  const token = /"(?:access_)?token"\s*:\s*"([!#-~]+?)"/.exec(answer.body)?.[1]?.replaceAll('\\/', '/');
  if (!token) return unproved(`${door.origin} took the login, but gave no token`);
  const last = await get(url, `Bearer ${token}`);
  if (last.kind !== 'http') return last;
  return last.status === 200 ? { kind: 'proved' } : unproved(`it answers its own token with HTTP ${last.status}`);
}

/** Where the password goes: to the token server that a Bearer challenge names, or for Basic to the registry itself. */
function doorOf(url: URL, challenges: readonly string[], account: string): URL | undefined {
  const bearer = challenges.find((each) => /^bearer\s/i.test(each));
  if (!bearer) return challenges.some((each) => /^basic\b/i.test(each)) ? url : undefined;
  const pairs = [...bearer.matchAll(/(\w+)=(?:"([^"]*)"|([^\s,]*))/g)];
  const { realm = '', ...more } = Object.fromEntries(pairs.map(([, name, a, b]) => [name?.toLowerCase(), a ?? b]));
  if (!/^https?:\/\//i.test(realm) || !URL.canParse(realm)) return undefined;
  const door = new URL(realm);
  for (const name of ['service', 'scope']) if (more[name]) door.searchParams.set(name, more[name]);
  door.searchParams.set('account', account);
  return door;
}

/** A line about a registry that was not proved. */
export function told({ url }: Target, why: string): string {
  return oneLine(`${url.replace(/\/v2\/$/, '')}: ${why}`);
}
