// Loads the two bundles that scripts/bundle.js makes of the command line.
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname } from 'node:path';
import { fileURLToPath } from 'node:url';
import { Script } from 'node:vm';
import V8_FLAGS from './v8-flags.json' with { type: 'json' };

export type Program = typeof import('./program.js');

/** The files of a bundle that the other imports, by their paths. */
interface Part {
  readonly shared: Readonly<Record<string, () => object>>;
}

const NEEDED_BY_ANY_RUN = ['child_process', 'crypto', 'os', 'readline', 'timers/promises', 'worker_threads'];

/** cluster.js lies beside `url`, and is read when the program first uses one of its exports. */
export function loadProgram(url: URL): Program {
  const require = createRequire(url);
  // These first, since Node's own bytecode is of no use once a flag has changed.
  for (const name of NEEDED_BY_ANY_RUN) require(name);
  // A run spreads its work over thousands of functions. Optimizing only the hottest saves a seventh of the CPU time.
  const flags = (V8_FLAGS as Record<number, string>)[Number.parseInt(process.versions.node, 10)];
  if (flags) require('node:v8').setFlagsFromString(flags);

  let cluster: Part | undefined;
  function clusterExport(path: string, name: string | symbol): unknown {
    cluster ??= load(new URL('cluster.js', url), (wanted) => program.shared[wanted]?.() ?? require(wanted));
    return Reflect.get(cluster.shared[path]?.() ?? {}, name);
  }
  const program = load(url, (path) =>
    path.startsWith('./src/cluster/') ? new Proxy({}, { get: (_, name) => clusterExport(path, name) }) : require(path),
  );
  return program as Part & Program;
}

/** The stored bytecode takes a third off a short run. V8 passes over that of another Node, and compiles the source. */
function load(url: URL, require: (path: string) => unknown): Part {
  const filename = fileURLToPath(url);
  const script = new Script(readFileSync(filename, 'utf8'), {
    filename,
    cachedData: readFileSync(`${filename}.bytecode`),
  });
  const module = { exports: {} as Part };
  script.runInThisContext()(module, require, url.href, dirname(filename));
  return module.exports;
}
