import { randomBytes } from 'node:crypto';
import { type Become, ShellError } from './connection.js';
import type { Pool } from './pool.js';
import { type Script, sh } from './script.js';
import type { Shell } from './shell.js';

const HELD_BY_ANOTHER = 75;

/** A lock on one host, held by a shell of its own. */
export class Lock {
  private shell: Shell | undefined;
  private readonly id = randomBytes(8).toString('hex');

  constructor(
    private readonly folder: Script,
    readonly name: string,
    private readonly holder: string,
    private readonly become: Become | undefined,
  ) {}

  get held(): boolean {
    return this.shell?.usable ?? false;
  }

  /** Takes the lock, or says who has it. */
  async take(pool: Pool): Promise<string | undefined> {
    const shell = await pool.reserve(this.become);
    const { rc, stdout, stderr } = await shell.resident(this.script().text);
    if (rc === 0) {
      this.shell = shell;
      return undefined;
    }
    shell.stop();
    await shell.gone;
    if (rc === HELD_BY_ANOTHER) return stdout.toString().trim() || 'another run';
    throw new ShellError(`cannot take the lock "${this.name}": ${stderr.toString().trim()}`);
  }

  async release(): Promise<void> {
    this.shell?.stop();
    await this.shell?.gone;
  }

  private script(): Script {
    return sh`file=${this.folder}/${`${encodeURIComponent(this.name)}.lock`} id=${this.id} holder=${this.holder}
${TAKE}`;
  }
}

/**
 * A record is `1 ID PID` (1 is the format's version) and then the holder. Finding our own ID means that the host has
 * not yet noticed the loss of our last connection, whose shell is then ended.
 *
 * Without flock(1), each contender leaves a record named for its process and looks for others that are alive. Two at
 * once may both step back, but can never both go on.
 */
const TAKE = sh`
record() { printf '1 %s %s\n%s\n' "$id" $$ "$holder" >"$1"; }
evict() { read -r _ owner pid <"$1" && [ "$owner" = "$id" ] && { kill "$pid"; sleep 0.2 || sleep 1; }; } 2>/dev/null
identify() {
  identity=$1
  [ -r /proc/self/stat ] || { ps -p "$1" >/dev/null; return; }
  read -r stat <"/proc/$1/stat" && read -r boot </proc/sys/kernel/random/boot_id || return
  set -- $1 \${stat##*) }
  identity=$1.\${21}.$boot
  [ "$2" != Z ]
} 2>/dev/null
with_flock() {
  command exec 9>>"$file" || return
  for try in 1 2 3 4 5 6 7 8 9 10; do
    if flock -n 9; then record "$file"; return 0; fi
    evict "$file" || break
  done
  tail -n +2 "$file"
  return ${HELD_BY_ANOTHER}
}
without_flock() {
  identify $$
  mine=$file.$identity
  trap 'rm -f "$mine"' EXIT
  record "$mine" || return 1
  for other in "$file".[0-9]*; do
    name=\${other#"$file".}
    case $name in *.lock*) continue ;; esac
    [ "$other" != "$mine" ] || continue
    if alive && { ! evict "$other" || alive; }; then tail -n +2 "$other"; return ${HELD_BY_ANOTHER}; fi
    rm -f "$other"
  done
  return 0
}
alive() { identify "\${name%%.*}" && [ "$identity" = "$name" ]; }
{ [ -d "\${file%/*}/" ] || mkdir -p -- "\${file%/*}"; } &&
  if command -v flock >/dev/null; then with_flock; else without_flock; fi`;
