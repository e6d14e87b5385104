import { randomBytes } from 'node:crypto';
import { readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { lines, type Script, sh } from '../../transport/script.js';

/**
 * Defines `sweep FOLDER`, which removes what killed runs left there. A temporary name holds its shell's process
 * number, which tells a leftover from the work of a run that is still going.
 */
const SWEEP = sh`discard() { rm -rf "$1" || { chmod -R u+rwx "$1" && rm -rf "$1"; }; } 2>/dev/null
sweep() {
  for left in "$1"/.tsplay-[0-9]*-????????????*; do
    if [ "$left" = "$t" ] || { [ ! -e "$left" ] && [ ! -L "$left" ]; }; then continue; fi
    pid=\${left##*/.tsplay-}; pid=\${pid%%-*}
    if [ "$pid" = $$ ] || { [ ! -d "/proc/$pid" ] && ! kill -0 "$pid" 2>/dev/null; }; then discard "$left"; fi
  done
}`;

/** Sets `$t` to an unused name in `folder`, a shell word. Whatever has that name is removed when the script ends. */
export function temporaryIn(folder: Script, suffix = '', token: string = randomBytes(6).toString('hex')): Script {
  return lines(
    SWEEP,
    sh`t=; sweep ${folder}; t=${folder}/.tsplay-$$-${token + suffix}
trap '[ ! -e "$t" ] && [ ! -L "$t" ] || discard "$t"' EXIT; trap 'exit 1' HUP INT TERM PIPE`,
  );
}

/**
 * Makes `$t` a private, empty folder for work that is thrown away. /var/tmp comes first because /tmp is often kept
 * in memory. A probe gives its own `token` of 12 characters, so that its script is the same each time.
 */
export function scratchFolder(token?: string): Script {
  return lines(
    sh`w=\${TMPDIR:-/var/tmp}; [ -w "$w" ] || w=/tmp`,
    temporaryIn(sh`"$w"`, '', token),
    sh`mkdir -m 700 "$t" || exit`,
  );
}

/** An unused name in a folder of the controller. What killed runs left there is removed first. */
export function controllerTemporary(folder: string): string {
  for (const name of readdirSync(folder)) {
    const pid = /^\.tsplay-(\d+)-[\da-f]{12}$/.exec(name)?.[1];
    try {
      if (pid && !isRunning(Number(pid))) rmSync(join(folder, name), { recursive: true, force: true });
    } catch {
      // It is another user's.
    }
  }
  return join(folder, `.tsplay-${process.pid}-${randomBytes(6).toString('hex')}`);
}

function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code !== 'ESRCH';
  }
}
