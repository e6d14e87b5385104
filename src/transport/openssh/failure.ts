import { UnreachableError } from '../connection.js';
import { Dropped, isShedding } from '../ssh/door.js';
import { changedKey, REASONS, refusal, revokedKey, TOO_MANY_TRIES, unknownKey } from '../ssh/messages.js';
import { certificateProblems } from './certificates.js';
import type { Log } from './log.js';
import type { Plan } from './plan.js';

const SYSTEM_ERRORS: readonly [RegExp, string][] = [
  [/connect to host .*: Connection refused/, 'ECONNREFUSED'],
  [/connect to host .*: No route to host/, 'EHOSTUNREACH'],
  [/connect to host .*: Network is unreachable/, 'ENETUNREACH'],
  [/Could not resolve hostname .*: Temporary failure/, 'EAI_AGAIN'],
  [/Could not resolve hostname/, 'ENOTFOUND'],
];
const HUNG_UP = /Connection (closed|reset)|Broken pipe|^(kex|ssh)_exchange_identification|^banner exchange/;
const KEY_TROUBLE =
  /^(Load key|no such identity|sign_and_send_pubkey|Permissions \d+ for|Warning: Identity file|Provider)/;

/** Why ssh has ended without a login. `Dropped` if the host hung up, so that another try is worth it. */
export async function loginFailure(log: Log, plan: Plan, notes: readonly string[]): Promise<Error> {
  const { place } = plan;
  const cannot = (why: string): Error => new UnreachableError(`cannot connect to ${place}: ${why}`);
  if (log.find(/Host key verification failed/) && log.hostKey) return hostKeyFailure(log, plan);
  if (log.find(/Too many authentication failures/)) return refused(log, plan, [...notes, TOO_MANY_TRIES]);
  // A password that was sent is not sent again, whatever ended the login.
  if (log.greeted && (log.find(/Permission denied \(/) || log.tried.has('password'))) return refused(log, plan, notes);
  const code = SYSTEM_ERRORS.find(([pattern]) => log.find(pattern))?.[1];
  const complaint = log.greeted
    ? ''
    : log.said
        .filter((line) => !HUNG_UP.test(line))
        .slice(-2)
        .join(' ');
  if (log.find(/timed out during banner exchange/)) {
    return new UnreachableError(`${place} did not answer as an SSH server within ${plan.connectTimeoutMs / 1000} s`);
  }
  if (plan.proxyCommand && complaint) return cannot(`the proxy command said: ${complaint}`);
  if (code) return cannot(REASONS[code] ?? code);
  if (log.find(/connect to host .* timed out/)) return cannot(`no answer within ${plan.connectTimeoutMs / 1000} s`);
  const last = log.said.at(-1) ?? 'ssh ended without a word';
  if (!HUNG_UP.test(last)) return cannot(last);
  return new Dropped('the host closed the connection', isShedding(log.find(/banner line \d+: (.*)/)?.[1] ?? ''));
}

export async function refused(log: Log, plan: Plan, notes: readonly string[]): Promise<UnreachableError> {
  const kerberos = log.find(/No Kerberos credentials available|Ticket expired|not found in Kerberos database/);
  return refusal(plan, [...log.tried], log.allowed, [
    ...notes,
    ...new Set(log.said.filter((line) => KEY_TROUBLE.test(line)).map((line) => line.replace(/\.$/, ''))),
    ...(await certificateProblems(plan.certificates, plan.user)),
    ...(kerberos ? [`Kerberos says: ${kerberos[0]}`] : []),
  ]);
}

function hostKeyFailure(log: Log, plan: Plan): UnreachableError {
  const { hostKey = '' } = log;
  if (log.find(/REVOKED HOST KEY|revoked by file/)) {
    return revokedKey(plan.place, hostKey, log.find(/revoked by file (.*)/)?.[1] ?? 'known_hosts');
  }
  const [, file, line] = log.find(/^Offending \S+ key in (.*):(\d+)/) ?? [];
  const name = log.find(/ost key for (\S+) has changed/)?.[1] ?? plan.host;
  if (file) return changedKey(plan.place, hostKey, name, file, Number(line));
  return unconfirmed(log, plan);
}

export function unconfirmed(log: Log, plan: Plan): UnreachableError {
  const invalid = log.find(/^Certificate invalid: (.*)/)?.[1];
  return unknownKey(plan, log.hostKey ?? '', plan.knownHosts, invalid && `its certificate is invalid: ${invalid}`);
}
