import { createHash, randomBytes } from 'node:crypto';
import { existsSync, lstatSync, readdirSync, readlinkSync, rmSync } from 'node:fs';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { lines, type Script, sh } from '../../transport/script.js';

/**
 * Defines `sweep FOLDER`, which removes what killed runs left there. A temporary name holds its shell's process
 * number, which tells a leftover from the work of a run that is still going. The number means something only on one
 * boot of one machine or container, which `$here` stands for. What another left, on a shared disk, goes after a day.
 */
const SWEEP = sh`discard() { rm -rf "$1" || { chmod -R u+rwx "$1" && rm -rf "$1"; }; } 2>/dev/null
whereabouts() {
  here= born=; read -r here </proc/sys/kernel/random/boot_id; read -r born </proc/1/stat
  set -- \${born##*) }; here=\${here%%-*}; here=m\${here:-$(uname -n | tr -cd '[:alnum:]')}.\${20}
} 2>/dev/null
sweep() {
  for left in "$1"/.tsplay-[0-9m]*-????????????*; do
    if [ "$left" = "$t" ] || { [ ! -e "$left" ] && [ ! -L "$left" ]; }; then continue; fi
    pid=\${left##*/.tsplay-}; pid=\${pid#"$here"-}; pid=\${pid%%-*}
    case $pid in
      m*.*) [ -z "$(find "$left" -prune -mtime +0 2>/dev/null)" ] || discard "$left" ;;
      *[!0-9]*) ;;
      *) if [ "$pid" = $$ ] || { [ ! -d "/proc/$pid" ] && ! kill -0 "$pid" 2>/dev/null; }; then discard "$left"; fi ;;
    esac
  done
}`;

const DAY_MS = 86_400_000;

/** Sets `$t` to an unused name in `folder`, a shell word. Whatever has that name is removed when the script ends. */
export function temporaryIn(folder: Script, suffix = '', token: string = randomBytes(6).toString('hex')): Script {
  return lines(
    SWEEP,
    sh`t=; whereabouts; sweep ${folder}; t=${folder}/.tsplay-$here-$$-${token + suffix}
trap '[ ! -e "$t" ] && [ ! -L "$t" ] || discard "$t"' EXIT; trap 'exit 1' HUP INT TERM PIPE`,
  );
}

/** Makes a private folder in each of these, and removes them when the script ends. `made` has their shell words. */
export function temporaryFolders(folders: readonly string[]): { script: Script; made: Script[] } {
  // Numbered, since links may lead two paths to one folder.
  const made = folders.map((folder, index) => sh`${folder}/"$n"${`.${index}`}`);
  const script = lines(
    SWEEP,
    sh`t=; whereabouts; for d in ${folders}; do sweep "$d"; done; n=.tsplay-$here-$$-${randomBytes(6).toString('hex')}
tidy() { rm -rf ${made}; }; trap tidy EXIT; trap 'exit 1' HUP INT TERM PIPE
umask 077; mkdir ${made} || exit`,
  );
  return { script, made };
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
  const here = `c${createHash('sha256').update(`${hostname()} ${processSpace()}`).digest('hex').slice(0, 8)}-`;
  for (const name of readdirSync(folder)) {
    const [, place = here, pid] = /^\.tsplay-(c[\da-f]{8}-)?(\d+)-[\da-f]{12}$/.exec(name) ?? [];
    if (!pid) continue;
    const path = join(folder, name);
    try {
      const isLeft = place === here ? !isRunning(Number(pid)) : Date.now() - lstatSync(path).mtimeMs > DAY_MS;
      if (isLeft) rmSync(path, { recursive: true, force: true });
    } catch {
      // It is another user's.
    }
  }
  return join(folder, `.tsplay-${here}${process.pid}-${randomBytes(6).toString('hex')}`);
}

function processSpace(): string {
  return existsSync('/proc/self/ns/pid') ? readlinkSync('/proc/self/ns/pid') : '';
}

function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code !== 'ESRCH';
  }
}
