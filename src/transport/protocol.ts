/**
 * The text that a long-lived shell is sent. Its processes, with their depth below the first shell:
 *
 *   0 sh -c `reader`
 *     1 watcher: `cat` passes requests on; at end of input it stops whatever is running
 *     1 wrapper: reports the worker's death
 *       2 worker: a plain `sh` that reads requests as its program
 *         3 a probe, or a run's relays and plumbing (3 and 4)
 *           5 a run's script
 *
 * Answers end with a mark on both output streams: a separator, the shell's random token, and three characters that
 * are an exit status or a `Signal`.
 */
import { randomBytes } from 'node:crypto';
import { type Become, ShellError } from './connection.js';
import { printing, quote, type Script } from './script.js';
import { STOP_TREE } from './stop-tree.js';

export type Signal = 'ask' | 'sud' | 'rdy' | 'idl' | 'end' | 'pul';
export const MARK_START = '\x1e';
export const CODE_LENGTH = 3;

/** Marks the shells of one run on one host, so that a lock can tell when all of them have ended. */
export function newTag(): string {
  return `tsplay-${randomBytes(8).toString('hex')}`;
}

/** The only command line that the host sees. Inside single quotes it means the same to sh, csh and fish. */
export function reader(tag: string): string {
  return `: ${tag}; IFS= read -r tsplay && eval "$tsplay"`;
}

/** Input up to this size travels inside the request. Beyond it, streaming is cheaper than parsing. */
export const INLINE_INPUT_LIMIT = 16 * 1024;

/** More than any shell reads ahead of the command that it is about to run. */
const PADDING = '\n'.repeat(8200);

function mark(token: string, code: Signal): string {
  return `printf '\\036${token}${code}'`;
}

function markBoth(token: string, code: Signal): string {
  return `${mark(token, code)} >&2; ${mark(token, code)}`;
}

/** The line that turns a reader into a reader under sudo. With a password, the new reader reports that it is in. */
export function sudoLine(token: string, tag: string, become: Become, withTerminal: boolean): string {
  const asks = become.password !== undefined;
  const options = asks ? `-S -p '${MARK_START}${token}ask'` : '-n';
  const command = asks ? `${mark(token, 'sud')}; ${reader(tag)}` : reader(tag);
  const sudo = (program: string): string =>
    `exec sudo -H ${options} -u ${quote(become.user)} -- /bin/sh -c ${quote(program)}`;
  if (!withTerminal) return `${sudo(command)}\n`;
  // `script` gives sudo a controlling terminal, and the streams go round that. The new session then leaves it behind,
  // so that no command waits for an answer on it and no daemon is hung up on when it closes.
  const inside = `${sudo(`setsid /bin/sh -c ${quote(command)}; exit`)} <&3 >&4 2>&5 3<&- 4>&- 5>&-`;
  return `exec 3<&0 4>&1 5>&2 </dev/null >&2; export SHELL=/bin/sh; exec script -qc ${quote(inside)} /dev/null\n`;
}

/** The line that turns a reader into a watcher and a worker, and the worker's first request. */
export function bootLines(token: string): string {
  const ownPid = `{ read -r me rest </proc/self/stat || me=$(exec /bin/sh -c 'echo $PPID'); }`;
  const watcher = `${ownPid}; echo $me; cat; exec >/dev/null; ${STOP_TREE}`;
  // An idle worker ends well at the end of input, and then there is nothing for the watcher to look for.
  const wrapper = `read -r watcher; /bin/sh && kill -USR1 $watcher; ${mark(token, 'end')}`;
  return `{ ${watcher}; } 2>/dev/null | { ${wrapper}; }\n${markBoth(token, 'rdy')}\n`;
}

/** A script with its environment, as a command. `eval` keeps a syntax error away from the worker. */
export function evaluation(script: Script, env: Readonly<Record<string, string>> = {}, cwd?: string): string {
  let exports = cwd === undefined ? '' : `cd ${quote(cwd)} 2>/dev/null; `;
  for (const [name, value] of Object.entries(env)) {
    if (!/^[A-Za-z_]\w*$/.test(name)) {
      throw new ShellError(`"${name}" cannot name an environment variable: use letters, digits and underscores`);
    }
    if (value.includes('\0')) throw new ShellError(`the environment variable ${name} holds a NUL character`);
    exports += `export ${name}=${quote(value)}; `;
  }
  return `${exports}eval ${quote(script.text)}`;
}

function status(token: string): string {
  return `printf '\\036${token}%03d' $?; printf '\\036${token}000' >&2`;
}

// Every request is one brace group, so one that is cut short is a syntax error and nothing of it runs.

/** Probes leave nothing behind, so they write straight to the channel and cost one fork each. */
export function probeRequest(token: string, commands: readonly string[]): string {
  // Shells walk a list of commands by recursion, so a long one is split into groups.
  const probes = commands.map(
    (command, n) => `${n > 0 && n % 100 === 0 ? '}; { ' : ''}(${command}); ${status(token)}\n`,
  );
  return `{ { ${probes.join('')}}; } </dev/null\n`;
}

/** A command that runs in the worker itself, for what must outlast a request: a lock's descriptor. */
export function residentRequest(token: string, command: string): string {
  return `{ { ${command}\n} </dev/null; ${status(token)}; }\n`;
}

/** Once the channel is gone `tee` goes on reading, so a daemon that kept the pipe never gets SIGPIPE. */
const RELAY = `{ trap '' PIPE TERM HUP; LC_ALL=C exec tee /dev/null 2>/dev/null; }`;

/**
 * A run writes to pipes of its own. The relays end only when nobody holds those any more, so a shell that does not
 * report `idl` has left a daemon behind, and is not used again.
 */
function relayed(token: string, command: string): string {
  return `{ { (${command}); ${status(token)}; } 2>&1 >&3 3>&- | ${RELAY} >&2 3>&-; } 3>&1 | ${RELAY}`;
}

/** A run that leaves no daemon is spared the two programs. The subshells keep it at the depth of a run's script. */
function unrelayed(token: string, command: string): string {
  return `( ( (${command}); ${status(token)} ); : )`;
}

export function runRequest(token: string, command: string, input?: Buffer, leavesNoDaemon = false): string {
  const feed = input?.length ? `${printing(input).text} 2>/dev/null | ` : '';
  const run = (leavesNoDaemon ? unrelayed : relayed)(token, command);
  return `{ ${feed}${run}; ${markBoth(token, 'idl')}; } </dev/null\n`;
}

/**
 * A run whose `size` bytes of input follow the request. The worker may have read into the padding, but not past it.
 * Afterwards it skips all up to `resumeLine`, so that input which nobody read is never taken for commands.
 */
export function streamRequest(token: string, command: string, size: number): string {
  const skip = `while read -r tsplay || exit 0; [ "$tsplay" != ${token} ]; do :; done`;
  // Input that the script does not read blocks the watcher, which then cannot see the controller go. A pulse can.
  const pulse = `trap '' PIPE; while sleep 1 4>&- && ${mark(pulseToken(token), 'pul')} >&4; do :; done; kill $head`;
  const copy = `{ ${exactCopy(size)}; } <&5 4>&- & head=$!; { ${pulse}; } >/dev/null 5<&- & wait $head`;
  const feed = `{ ${skip}; ${copy} || { kill $!; exec cat >/dev/null; }; kill $!; } 4>&2 5<&0 2>/dev/null`;
  return `{ ${feed} | ${relayed(token, command)}; ${markBoth(token, 'idl')}; ${skip}; }\n${PADDING}${token}\n`;
}

/** `head` copies in small blocks, and busybox's byte by byte. For a large input it pays to ask whether `dd` can. */
function exactCopy(size: number): string {
  const dd = 'dd bs=65536 iflag=count_bytes,fullblock';
  return `${size < 2 ** 20 ? '' : `${dd} count=0 </dev/null && exec ${dd} count=${size}; `}exec head -c ${size}`;
}

/** A pulse may land in the middle of another mark, so it has a token of its own and is taken out first. */
export function pulseToken(token: string): string {
  return `p${token}`;
}

export function resumeLine(token: string): string {
  return `\n${token}\n`;
}
