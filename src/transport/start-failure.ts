import { type Become, ShellError, UnreachableError } from './connection.js';

/** sudo refused because sudoers has `requiretty`. Nothing has run, and a shell with a terminal will get in. */
export class NeedsTerminal extends ShellError {}

/** Explains why a shell did not start, from what the login and sudo printed. */
export function startFailure(
  become: Become | undefined,
  printed: string,
  how: 'exited' | 'hung' | 'asked again',
  hadTerminal: boolean = false,
): Error {
  const said = printed.trim().split('\n').slice(-3).join(' ').trim();
  const quoted = said ? `: ${said}` : '';
  if (!become) return new UnreachableError(`the login shell ${how} before it started /bin/sh${quoted}`);
  const start = `cannot become ${become.user}`;
  if (how === 'asked again') return new ShellError(`${start}: sudo did not accept the password`);
  if (how === 'hung') return new ShellError(`${start}: sudo did not answer${quoted}`);
  // Translations of "you must have a tty to run sudo" keep the word.
  if (!hadTerminal && /\btty\b/i.test(said)) return new NeedsTerminal(`${start}${quoted}`);
  return new ShellError(`${start}${quoted}${sudoAdvice(said)}`);
}

function sudoAdvice(said: string): string {
  if (/password is required|authentication is required/.test(said)) return '. Pass -K, or set ansible_become_password';
  if (/(script|setsid): (command )?not found|must have a tty/.test(said)) {
    return '. Under requiretty, the host needs script and setsid from util-linux. Install them, or turn it off in sudoers';
  }
  if (/I'm afraid I can't do that/.test(said))
    return '. That is how sudo-rs says that sudoers does not let the user in';
  if (/sudo: (command )?not found/.test(said)) return '. Install sudo on the host, or log in as that user';
  return '';
}
