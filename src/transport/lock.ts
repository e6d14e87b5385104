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
    return sh`take() {
  mkdir -p -- ${this.folder} || return
  file=${this.folder}/${`${encodeURIComponent(this.name)}.lock`}
  command exec 9>>"$file" || return
  flock -n 9 || { tail -n +2 "$file"; return ${HELD_BY_ANOTHER}; }
  printf '1 %s\n%s\n' ${this.id} ${this.holder} >"$file"
}
take`;
  }
}
