import { Worker } from 'node:worker_threads';
import pLimit from 'p-limit';

const PROGRAM = `
const { parentPort, workerData: { algorithm, file, size } } = require('node:worker_threads');
const { openSync, readSync, closeSync } = require('node:fs');
const hash = require('node:crypto').createHash(algorithm);
const buffer = Buffer.allocUnsafe(256 * 1024);
const descriptor = openSync(file);
for (let left = size, count = 1; left > 0 && count > 0; left -= count) {
  count = readSync(descriptor, buffer, 0, Math.min(left, buffer.length));
  hash.update(buffer.subarray(0, count));
}
closeSync(descriptor);
parentPort.postMessage(hash.digest('hex'));`;

const threads = pLimit(4);

/** Hashes the first `size` bytes of a file on a thread of its own, while this one goes on serving connections. */
export function hashOnThread(algorithm: string, file: string, size: number): Promise<string> {
  return threads(
    () =>
      new Promise<string>((resolve, reject) => {
        const worker = new Worker(PROGRAM, { eval: true, execArgv: [], workerData: { algorithm, file, size } });
        worker.once('message', resolve).once('error', reject);
      }),
  );
}
