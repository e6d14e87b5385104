// Programs and private folders on the controller.
import { type ExecFileOptions, execFile } from 'node:child_process';
import { mkdirSync, rmSync } from 'node:fs';
import { controllerTemporary } from '../../modules/files/temporary.js';
import { TaskFailure } from '../../modules/module.js';

interface Options extends Pick<ExecFileOptions, 'cwd' | 'env' | 'signal'> {
  /** What the program is needed for, as a verb. */
  readonly doing: string;
  readonly input?: string;
  readonly failure: (said: string) => Error;
}

export function runHere([program = '', ...words]: readonly string[], options: Options): Promise<Buffer> {
  const { doing, input, failure, ...given } = options;
  return new Promise((resolve, reject) => {
    const child = execFile(program, words, { ...given, encoding: 'buffer', maxBuffer: 1 << 28 }, (error, out, err) => {
      if (error?.code === 'ENOENT')
        reject(new TaskFailure(`could not ${doing}: this machine has no ${program}. Install it.`));
      else if (error) reject(failure(String(err).trim() || error.message));
      else resolve(out);
    });
    child.stdin?.on('error', () => undefined).end(input);
  });
}

export async function inFolder<T>(parent: string, work: (folder: string) => Promise<T>): Promise<T> {
  const folder = controllerTemporary(parent);
  mkdirSync(folder, 0o700);
  return work(folder).finally(() => rmSync(folder, { recursive: true, force: true }));
}
