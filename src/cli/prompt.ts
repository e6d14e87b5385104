import { Writable } from 'node:stream';
import { isatty } from 'node:tty';
import type { Prompt } from '../transport/connection.js';

let queue: Promise<unknown> = Promise.resolve();

/** Asks on the terminal, one question at a time. Undefined if there is no terminal, so that CI never hangs. */
export function terminalPrompt(): Prompt | undefined {
  if (!isatty(0) || !isatty(2)) return undefined;
  return (question, { secret }) => {
    const answer = queue.then(() => ask(question, secret));
    queue = answer.catch(() => undefined);
    return answer;
  };
}

async function ask(question: string, secret: boolean): Promise<string> {
  const { createInterface } = await import('node:readline');
  let muted = false;
  const output = new Writable({
    write(chunk: Buffer, _encoding, done) {
      if (!muted) process.stderr.write(chunk);
      done();
    },
  });
  const lastBreak = question.lastIndexOf('\n') + 1;
  process.stderr.write(question.slice(0, lastBreak));
  const reader = createInterface({ input: process.stdin, output, terminal: true, historySize: 0 });
  return new Promise((resolve) => {
    let answer = '';
    reader.question(question.slice(lastBreak), (typed) => {
      answer = typed;
      reader.close();
    });
    muted = secret;
    // The terminal is in raw mode, so Ctrl-C arrives as a key.
    reader.on('SIGINT', () => {
      process.kill(process.pid, 'SIGINT');
      setTimeout(() => reader.close(), 50);
    });
    reader.on('close', () => {
      if (secret) process.stderr.write('\n');
      resolve(answer);
    });
  });
}
