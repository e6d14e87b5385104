import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname } from 'node:path';
import { fileURLToPath } from 'node:url';
import { Script } from 'node:vm';

export type Program = typeof import('./program.js');

/**
 * Loads the bundle of program.ts with the bytecode that the build stored beside it, which takes a third off a short
 * run. V8 passes over bytecode from another version of Node, and compiles the source instead.
 */
export function loadProgram(url: URL): Program {
  const filename = fileURLToPath(url);
  const script = new Script(readFileSync(filename, 'utf8'), {
    filename,
    cachedData: readFileSync(`${filename}.bytecode`),
  });
  const module = { exports: {} as Program };
  script.runInThisContext()(module, createRequire(url), url.href, dirname(filename));
  return module.exports;
}
