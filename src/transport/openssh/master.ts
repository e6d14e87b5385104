import { spawn } from 'node:child_process';
import { constants, mkdtempSync, rmSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import { atMost, deferred } from '../deferred.js';
import { Log } from './log.js';

const ASKPASS = fileURLToPath(new URL('askpass.sh', import.meta.url));

/** Runs ssh, and ends it with all that it has started when descriptor 3 closes, as it does if tsplay is killed. */
const TETHER = `{ read -r _ <&3; rm -rf -- "$TSPLAY_ASKPASS"; kill 0; } 2>/dev/null & exec ssh "$@" 3<&-`;

/** Never makes a file, and never waits for an asker that has gone. */
const WRITE = constants.O_WRONLY | constants.O_NONBLOCK;

export interface Question {
  readonly text: string;
  /** `none` is a notice that takes no answer, such as to touch a key. */
  readonly kind: string;
  /** False if it comes from another ssh, which a ProxyCommand has started. */
  readonly own: boolean;
}

/** One ssh process, which logs in to a host and then serves a control socket. */
export class Master {
  readonly log = new Log();
  readonly socket: string;
  /** Settles when ssh has exited and has said why. */
  readonly ended: Promise<void>;
  /** Says whether ssh has logged in. Rejects with what `answer` throws. */
  readonly ready: Promise<boolean>;
  readonly stop: () => void;

  constructor(args: readonly string[], host: string, answer: (question: Question, log: Log) => Promise<string>) {
    const folder = mkdtempSync(join(tmpdir(), 'tsplay-'));
    this.socket = join(folder, 's');
    const control = ['-N', '-S', this.socket.replaceAll('%', '%%')];
    // Its own session keeps Ctrl-C from cutting the connection under tasks that are allowed to finish. So it has no
    // terminal, and asks through SSH_ASKPASS. Before OpenSSH 8.4 it does that only if DISPLAY is set.
    const child = spawn('/bin/sh', ['-c', TETHER, 'ssh', ...args, ...control, '--', host], {
      detached: true,
      stdio: ['ignore', 'ignore', 'pipe', 'pipe'],
      env: { DISPLAY: ':', ...process.env, SSH_ASKPASS: ASKPASS, SSH_ASKPASS_REQUIRE: 'force', TSPLAY_ASKPASS: folder },
    });
    const ready = deferred<boolean>();
    const ended = deferred();
    const silent = deferred();
    this.ready = ready.promise;
    this.ended = ended.promise;
    this.stop = (): void => {
      for (const stream of child.stdio ?? []) stream?.destroy();
      child.unref();
      rmSync(folder, { recursive: true, force: true });
    };
    child.on('error', ready.reject);
    // A ProxyCommand may outlive ssh and keep the pipe open.
    child.once('exit', () => atMost(200, silent.promise).then(ended.resolve));
    void this.ended.then(() => ready.resolve(false));
    if (!child.stderr) return;

    const lines = createInterface({ input: child.stderr, crlfDelay: Number.POSITIVE_INFINITY });
    lines.once('close', silent.resolve).on('line', (line) => {
      const asked = line.startsWith(folder) && /^ (\d+):(\d+) (\w+) (.*)/s.exec(line.slice(folder.length));
      if (!asked) {
        this.log.add(line);
        if (this.log.loggedIn) ready.resolve(true);
        return;
      }
      const [, pid = '', parent, kind = '', text = ''] = asked;
      answer({ text: text.replaceAll('\x1e', '\n'), kind, own: Number(parent) === child.pid }, this.log)
        .then((reply) => (kind === 'none' ? undefined : writeFile(join(folder, pid), `${reply}\n`, { flag: WRITE })))
        .catch(ready.reject);
    });
  }
}
