import { EXIT } from '../run/options.js';
import type { Program } from './compiled.js';
import { watchOutput } from './output-errors.js';

/** The rest of the program is loaded only when there is more to do than to print the version. */
export async function start(version: string, load: () => Program): Promise<void> {
  if (process.argv.length !== 3 || process.argv[2] !== '--version') return load().main(version);
  watchOutput(EXIT.failed);
  process.stdout.write(`${version}\n`);
}
