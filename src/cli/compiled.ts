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
  // Only now, since V8 takes bytecode only under the flags that it was made with.
  const require = createRequire(url);
  optimizeLater(require('node:v8'));
  const module = { exports: {} as Program };
  script.runInThisContext()(module, require, url.href, dirname(filename));
  return module.exports;
}

/**
 * A run spreads its work over thousands of functions, and optimizing the lukewarm ones costs more than it saves: about
 * a seventh of the CPU time. Other versions of Node may lack the flag, and would complain of it.
 */
function optimizeLater(v8: typeof import('node:v8')): void {
  if (process.versions.node.startsWith('20.')) v8.setFlagsFromString('--interrupt-budget=1000000');
}
