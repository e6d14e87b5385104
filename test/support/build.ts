import { rmSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { bundle } from '../../scripts/bundle.js';

/** Builds the program once for a test run, in a folder of its own so that runs do not disturb each other. */
export default function setup() {
  const folder = fileURLToPath(new URL(`../../.cache/test-${process.pid}`, import.meta.url));
  bundle(folder);
  process.env.TSPLAY_TEST_CLI = `${folder}/cli.js`;
  return () => rmSync(folder, { recursive: true, force: true });
}
