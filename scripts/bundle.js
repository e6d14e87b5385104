// Bundles the program into one folder: node scripts/bundle.js [FOLDER]
// One file starts several times faster than the few hundred that it is made of.
import { rmSync } from 'node:fs';
import { resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { buildSync } from 'esbuild';

const root = fileURLToPath(new URL('..', import.meta.url));

export function bundle(outdir = resolve(root, 'dist')) {
  rmSync(outdir, { recursive: true, force: true });
  buildSync({
    absWorkingDir: root,
    entryPoints: { cli: 'src/cli/main.ts', index: 'src/index.ts' },
    outdir,
    bundle: true,
    splitting: true,
    format: 'esm',
    platform: 'node',
    target: 'node20',
    // These two carry native programs.
    external: ['ssh2', 'esbuild'],
    banner: {
      js: "import { createRequire as __createRequire } from 'node:module'; const require = __createRequire(import.meta.url);",
    },
    logLevel: 'error',
  });
}

if (resolve(process.argv[1] ?? '') === fileURLToPath(import.meta.url))
  bundle(process.argv[2] && resolve(process.argv[2]));
