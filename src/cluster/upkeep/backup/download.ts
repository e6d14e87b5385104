import { createWriteStream } from 'node:fs';
import { PassThrough } from 'node:stream';
import { finished } from 'node:stream/promises';
import { type Host, succeeded, TaskFailure } from '../../../modules/module.js';
import { sh } from '../../../transport/script.js';

/** Streams a file of the host into a new one that only its owner can read. */
export async function download(host: Host, source: string, dest: string): Promise<void> {
  const sink = new PassThrough();
  const file = createWriteStream(dest, { flags: 'wx', mode: 0o600, flush: true });
  // After a write error the rest is read and dropped, so that the host's side can end.
  const written = finished(file).catch((error: Error) => {
    sink.unpipe(file).resume();
    return error;
  });
  sink.pipe(file);
  const output = await host.run(sh`cat -- ${source}`, { stdout: sink }).finally(() => sink.end());
  const error = await written;
  if (error) throw new TaskFailure(`could not write on the controller: ${error.message}`);
  succeeded(output, `read ${source}`);
}
