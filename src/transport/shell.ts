import { randomBytes } from 'node:crypto';
import { finished, type Writable } from 'node:stream';
import { encode } from '../document/bytes.js';
import { type Become, type Input, type Output, type RunOptions, ShellError, UnreachableError } from './connection.js';
import { atMost, type Deferred, deferred } from './deferred.js';
import type { Channel, Link } from './link.js';
import { splitMarks } from './marks.js';
import * as protocol from './protocol.js';
import { startFailure } from './start-failure.js';

/** The most that is kept of one script's standard output, and of its standard error. */
const OUTPUT_LIMIT = 32 * 1024 * 1024;

/** How long a login profile and sudo may take. */
const START_TIMEOUT_MS = 60_000;
/** How long after a script's end its pipes may stay open before the next script stops waiting for this shell. */
const SETTLE_TIMEOUT_MS = 250;
/** And before the shell is given up to the daemon that holds them. */
const LINGER_TIMEOUT_MS = 5000;
/** How long the next script waits for a shell that has only early probes left, before it starts another. */
const AHEAD_TIMEOUT_MS = 100;
/** Long enough for the watcher to go from TERM to KILL. */
export const STOP_TIMEOUT_MS = 5000;
const PULSE_MS = 1000;
const GREETING_LIMIT = 4096;

/** The shell was stopped for the sake of another script in the same request. */
export class Displaced extends Error {}

interface Answer extends Deferred<Output> {
  readonly chunks: readonly [Buffer[], Buffer[]];
  readonly sizes: [number, number];
  readonly sink: Writable | undefined;
  rc: number;
  marks: number;
}

type Stream = 0 | 1;

/** One long-lived shell. It serves one request at a time. */
export class Shell {
  /** Settles when the shell has exited and its channel is free. */
  readonly gone: Promise<void>;
  /** Settles when the current request has left the shell ready for the next, or stopped. */
  free: Promise<void> = Promise.resolve();
  /** Between the last awaited answer and the shell being free: at first that is expected any moment, and later it is not. */
  aftermath: 'settling' | 'lingering' | undefined;
  /** Called when the shell turns out not to be free any moment. */
  onDelay: () => void = () => {};
  private stopped = false;
  private failure: unknown;
  private readonly token = randomBytes(12).toString('hex');
  private readonly admitted = deferred();
  private readonly stopping = deferred();
  private freed = deferred();
  private timer: NodeJS.Timeout | undefined;
  private answers: Answer[] = [];
  /** For each stream, the index of the answer that it is writing. */
  private positions: [number, number] = [0, 0];
  private readonly started: [boolean, boolean] = [false, false];
  private idleMarksDue = 0;
  private awaited = 0;
  private greeting = '';
  private streaming = false;
  private passwordSent = false;
  private preamble = '';

  constructor(
    readonly link: Link,
    private readonly channel: Channel,
    readonly become: Become | undefined,
    tag: string,
    private readonly withTerminal: boolean,
  ) {
    for (const stream of [0, 1] as const) {
      const feed = splitMarks(
        this.token,
        (data) => this.onData(stream, data),
        (code) => this.onMark(stream, code),
      );
      if (stream === 0) channel.stdout.on('data', feed);
      else
        channel.stderr.on(
          'data',
          splitMarks(protocol.pulseToken(this.token), feed, () => {}),
        );
    }
    // A failed write means that the shell has ended, which `exited` reports with a better reason.
    channel.stdin.on('error', () => {});
    this.gone = this.live();
    this.timer = setTimeout(() => this.stop(startFailure(become, this.greeting, 'hung')), START_TIMEOUT_MS);
    if (become) this.preamble = protocol.sudoLine(this.token, tag, become, withTerminal);
    // Nothing may follow a sudo that might ask, or it would be read as the password.
    if (become?.password === undefined) this.admit();
    else this.send('');
  }

  get usable(): boolean {
    return !this.stopped && this.link.lost === undefined;
  }

  /** Settles when requests may be sent. */
  get ready(): Promise<void> {
    return this.admitted.promise;
  }

  /** No task waits yet for those after the first `awaited`. */
  probe(commands: readonly string[], awaited: number): Promise<Output>[] {
    this.begin(0, awaited);
    const answers = commands.map(() => this.expect());
    this.send(protocol.probeRequest(this.token, commands));
    return answers;
  }

  resident(command: string): Promise<Output> {
    this.begin(0);
    const answer = this.expect();
    this.send(protocol.residentRequest(this.token, command));
    return answer;
  }

  run(command: string, { stdin: input, stdout: sink, leavesNoDaemon }: RunOptions, probe?: string): Promise<Output> {
    this.begin(2, 1);
    let answer = this.expect(sink);
    if (input === undefined || (Buffer.isBuffer(input) && input.length <= protocol.INLINE_INPUT_LIMIT)) {
      const probed = probe === undefined ? undefined : this.expect().catch(() => undefined);
      const behind = probe === undefined ? '' : protocol.probeRequest(this.token, [probe]);
      this.send(protocol.runRequest(this.token, command, input, leavesNoDaemon) + behind);
      if (probed) answer = answer.then((output) => ({ ...output, probed }));
    } else {
      const size = Buffer.isBuffer(input) ? input.length : input.size;
      this.send(protocol.streamRequest(this.token, command, size));
      this.streaming = true;
      this.preamble = protocol.resumeLine(this.token);
      this.stream(input, size, answer).catch((error: unknown) => this.stop(error));
    }
    if (sink) {
      const unlisten = finished(sink, (error) => this.stop(error ?? new ShellError('the output was closed early')));
      answer.then(unlisten, unlisten);
    }
    return answer;
  }

  /** Ends the shell and whatever it is running. Open answers fail with `reason` once that is done. */
  stop(reason: unknown = new Displaced()): void {
    if (this.stopped) return;
    this.stopped = true;
    this.failure = reason;
    clearTimeout(this.timer);
    this.channel.stdin.end();
    this.channel.stdout.resume();
    this.stopping.resolve();
  }

  private async live(): Promise<void> {
    await Promise.race([this.channel.exited, this.stopping.promise]);
    // Behind input that nobody reads the watcher cannot hear the end. Closing the channel reaches it through the pulse.
    if (this.stopped) await atMost(this.streaming ? PULSE_MS : STOP_TIMEOUT_MS, this.channel.exited);
    else {
      // The exit may be reported before the words that explain it.
      if (!this.started[1] && this.link.lost === undefined) await atMost(1000, this.endOfErrors());
      this.stop(this.deathReason());
    }
    const closed = this.channel.close();
    this.admitted.reject(this.failure);
    for (const answer of this.answers) answer.reject(this.failure);
    this.freed.resolve();
    await atMost(STOP_TIMEOUT_MS, closed);
  }

  private endOfErrors(): Promise<void> {
    const { stderr } = this.channel;
    return new Promise((resolve) => (stderr.readableEnded ? resolve() : stderr.once('end', resolve)));
  }

  private deathReason(): Error {
    if (this.link.lost !== undefined) return new UnreachableError(this.link.lost, this.answers.length > 0);
    if (!this.started[0]) return startFailure(this.become, this.greeting, 'exited', this.withTerminal);
    return new UnreachableError('the shell on the host was killed', true);
  }

  private admit(): void {
    this.preamble += protocol.bootLines(this.token);
    this.admitted.resolve();
  }

  private send(text: string): void {
    if (this.stopped) return;
    this.channel.stdin.write(encode(this.preamble + text));
    this.preamble = '';
  }

  private begin(idleMarksDue: number, awaited: number = 0): void {
    this.answers = [];
    this.positions = [0, 0];
    this.streaming = false;
    this.idleMarksDue = idleMarksDue;
    this.awaited = awaited;
    this.freed = deferred();
    this.free = this.freed.promise;
  }

  private expect(sink?: Writable): Promise<Output> {
    const answer: Answer = { ...deferred<Output>(), chunks: [[], []], sizes: [0, 0], sink, rc: 0, marks: 0 };
    this.answers.push(answer);
    if (this.stopped) answer.reject(this.failure);
    return answer.promise;
  }

  private async stream(input: Input, size: number, answer: Promise<Output>): Promise<void> {
    const { stdin } = this.channel;
    let left = size;
    let written = deferred();
    // The script may end without reading it all. The rest is then not worth sending.
    const giveUp = (): void => {
      if (left > 0) this.stop();
      written.resolve();
    };
    answer.then(giveUp, giveUp);
    for await (const chunk of Buffer.isBuffer(input) ? [input] : input.open()) {
      if (this.stopped) return;
      if (chunk.length > left) throw new ShellError(`the input grew past its ${size} bytes while it was being sent`);
      if (chunk.length === 0) continue;
      left -= chunk.length;
      const current = deferred();
      written = current;
      stdin.write(chunk, () => current.resolve());
      await current.promise;
    }
    if (left > 0) throw new ShellError(`the input ended after ${size - left} of its ${size} bytes`);
  }

  private onData(stream: Stream, data: Buffer): void {
    if (!this.started[stream]) {
      this.greeting = (this.greeting + data.toString()).slice(-GREETING_LIMIT);
      return;
    }
    const answer = this.answers[this.positions[stream]];
    if (!answer || this.stopped) return;
    if (stream === 0 && answer.sink) {
      this.pass(data, answer.sink);
      return;
    }
    answer.sizes[stream] += data.length;
    answer.chunks[stream].push(data);
    if (answer.sizes[stream] <= OUTPUT_LIMIT) return;
    const what = `more than ${OUTPUT_LIMIT / 2 ** 20} MiB to standard ${stream === 0 ? 'output' : 'error'}`;
    answer.reject(new ShellError(`the command wrote ${what} and was stopped: redirect its output to a file`));
    for (const chunks of answer.chunks) chunks.length = 0;
    this.stop();
  }

  private pass(data: Buffer, sink: Writable): void {
    const { stdout } = this.channel;
    if (sink.write(data) || stdout.isPaused()) return;
    stdout.pause();
    sink.once('drain', () => stdout.resume());
  }

  private onMark(stream: Stream, code: string): void {
    if (this.stopped) return;
    switch (code as protocol.Signal) {
      case 'ask':
        if (this.passwordSent) this.stop(startFailure(this.become, this.greeting, 'asked again'));
        else this.send(`${this.become?.password}\n`);
        this.passwordSent = true;
        break;
      case 'sud':
        this.admit();
        break;
      case 'rdy':
        this.started[stream] = true;
        clearTimeout(this.timer);
        break;
      case 'idl':
        this.idleMarksDue--;
        this.checkFree();
        break;
      case 'end':
        this.stop(this.deathReason());
        break;
      default:
        this.onStatus(stream, Number(code));
    }
  }

  private onStatus(stream: Stream, rc: number): void {
    const answer = this.answers[this.positions[stream]++];
    if (!answer) return;
    if (stream === 0) {
      answer.rc = rc;
      // The marks that follow must not wait for a sink that has had all its data.
      this.channel.stdout.resume();
    }
    if (++answer.marks < 2) return;
    answer.resolve({ rc: answer.rc, stdout: Buffer.concat(answer.chunks[0]), stderr: Buffer.concat(answer.chunks[1]) });
    for (const chunks of answer.chunks) chunks.length = 0;
    if (--this.awaited === 0) this.expectSoon();
    this.checkFree();
  }

  private checkFree(): void {
    if (Math.min(...this.positions) < this.answers.length) return;
    this.answers = [];
    clearTimeout(this.timer);
    this.aftermath = this.idleMarksDue > 0 ? 'settling' : undefined;
    if (this.aftermath) this.timer = setTimeout(() => this.linger(), SETTLE_TIMEOUT_MS);
    else this.freed.resolve();
  }

  private expectSoon(): void {
    this.aftermath = 'settling';
    this.timer = setTimeout(() => {
      this.aftermath = undefined;
      this.onDelay();
    }, AHEAD_TIMEOUT_MS);
  }

  private linger(): void {
    this.aftermath = 'lingering';
    this.timer = setTimeout(() => this.stop(), LINGER_TIMEOUT_MS);
    this.onDelay();
  }
}
