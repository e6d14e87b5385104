// Bundles tsplay into one folder: node scripts/bundle.js [FOLDER]
// cli.js starts program.js, which is the whole command line in one file. index.js is the API.
import { cpSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { setFlagsFromString } from 'node:v8';
import { Script } from 'node:vm';
import { buildSync } from 'esbuild';

const root = fileURLToPath(new URL('..', import.meta.url));
const common = {
  absWorkingDir: root,
  bundle: true,
  platform: 'node',
  target: 'node20',
  // Native programs, and one large library that few runs need.
  external: ['esbuild', 'cpu-features', '*.node', '@viz-js/viz'],
  logLevel: 'error',
};

export function bundle(outdir = resolve(root, 'dist')) {
  rmSync(outdir, { recursive: true, force: true });
  bundleCommand(outdir);
  buildSync({
    ...common,
    entryPoints: { index: 'src/index.ts' },
    outdir,
    format: 'esm',
    splitting: true,
    external: [...common.external, 'ssh2'],
    banner: {
      js: "import { createRequire as __createRequire } from 'node:module'; const require = __createRequire(import.meta.url);",
    },
  });
  // Last, since its presence says that the build is whole.
  buildSync({ ...common, entryPoints: { cli: 'src/cli/main.ts' }, outdir, format: 'esm' });
}

/** The command line, and the files that it runs as other programs. */
export function bundleCommand(outdir) {
  bundleProgram(join(outdir, 'program.js'));
  cpSync(join(root, 'src/ansible/helper'), join(outdir, 'helper'), { recursive: true });
  cpSync(join(root, 'src/transport/openssh/askpass.sh'), join(outdir, 'askpass.sh'));
}

/** One function, in the form that src/cli/compiled.ts calls, and its bytecode. */
function bundleProgram(outfile) {
  buildSync({
    ...common,
    entryPoints: ['src/cli/program.ts'],
    outfile,
    format: 'cjs',
    // Every start reads all of the bytecode, and only signing a certificate needs these.
    external: [...common.external, '@peculiar/x509', 'reflect-metadata'],
    supported: { 'dynamic-import': false },
    define: { 'import.meta.url': '__url' },
    banner: { js: "(function (module, require, __url, __dirname) { 'use strict';" },
    footer: { js: '})' },
  });
  // One character beyond ASCII, even in a library's comment, makes the whole file slower to read.
  const source = readFileSync(outfile, 'utf8').replace(/^ *\/\/.*/gm, (line) => line.replace(/\P{ASCII}/gu, '?'));
  writeFileSync(outfile, source);
  // V8 would otherwise compile each function only when it is first called.
  setFlagsFromString('--no-lazy');
  const script = new Script(source, { filename: outfile });
  setFlagsFromString('--lazy');
  writeFileSync(`${outfile}.bytecode`, script.createCachedData());
}

if (resolve(process.argv[1] ?? '') === fileURLToPath(import.meta.url))
  bundle(process.argv[2] && resolve(process.argv[2]));
