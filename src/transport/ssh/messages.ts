// What a failed login says, in the same words whichever client made it. A `key` is its type and fingerprint.
import { UnreachableError } from '../connection.js';
import { quote } from '../script.js';

export const REASONS: Readonly<Record<string, string>> = {
  ECONNREFUSED: 'connection refused. Check the port, and that sshd is running',
  EHOSTUNREACH: 'no route to host',
  ENETUNREACH: 'the network is unreachable',
  ENOTFOUND: 'the name does not resolve. Check it, or set ansible_host',
  EAI_AGAIN: 'the name server does not answer',
  EMFILE: 'too many open files on the controller. Raise ulimit -n',
};

export const TOO_MANY_TRIES = 'It takes no more tries: name the key, with IdentitiesOnly=yes';
export const USE_OPENSSH = 'set ansible_connection: openssh';

export function needsPassphrase(file: string): string {
  return `${file} needs a passphrase and there is no terminal: load it with ssh-add`;
}

export function unanswered(question: string): string {
  return `The login asked ${JSON.stringify(question.trim())} and there is no terminal`;
}

export function refusal(
  { place, user, password }: { readonly place: string; readonly user: string; readonly password: string | undefined },
  tried: readonly string[],
  allowed: readonly string[],
  notes: readonly string[],
): UnreachableError {
  const parts = [
    `${place} refused the login as ${user}`,
    tried.length > 0 ? `Tried ${tried.join(', ')}` : 'There was no key or password to try',
    ...notes,
  ];
  if (allowed.length > 0) parts.push(`The host allows ${allowed.join(', ')}`);
  const takesPassword = allowed.some((method) => method === 'password' || method === 'keyboard-interactive');
  const secret = !takesPassword ? '' : password === undefined ? ', or pass -k for a password' : ' or password';
  parts.push(`Check the user (-u) and the key (--private-key)${secret}`);
  return new UnreachableError(parts.join('. '));
}

export function trustQuestion(place: string, key: string): string {
  return `The host key of ${place} is not known: ${key}\nTrust it? (yes/no) `;
}

export function unknownKey(
  { place, host, port }: { readonly place: string; readonly host: string; readonly port: number },
  key: string,
  knownHosts: string | undefined,
  remark: string | undefined,
): UnreachableError {
  return new UnreachableError(
    `the host key of ${place} is not known (${key})${remark ? `, and ${remark}` : ''}. Check that fingerprint, then ` +
      `record it with: ssh-keyscan -p ${port} ${quote(host)} >> ${quote(knownHosts ?? 'known_hosts')}. Or trust new ` +
      'hosts on first use with ansible_ssh_common_args: -o StrictHostKeyChecking=accept-new',
  );
}

export function changedKey(place: string, key: string, name: string, file: string, line: number): UnreachableError {
  return new UnreachableError(
    `the host key of ${place} has changed: it is now ${key}, which is not the key in ${file}:${line}. Someone may ` +
      'be intercepting the connection. If the host was reinstalled, forget the old key with: ' +
      `ssh-keygen -R ${quote(name)} -f ${quote(file)}`,
  );
}

export function revokedKey(place: string, key: string, where: string): UnreachableError {
  return new UnreachableError(`the host key of ${place} (${key}) is revoked in ${where}. Give the host a new key`);
}
