// Bundles tsplay into one folder: node scripts/bundle.js [FOLDER]
// cli.js starts program.js and cluster.js, which are the whole command line. index.js is the API.
import { cpSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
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
const V8_FLAGS = JSON.parse(readFileSync(join(root, 'src/cli/v8-flags.json'), 'utf8'));
const CLUSTER_ENTRIES = ['index', 'settings/schema', 'settings/table'].map((name) => `./src/cluster/${name}.js`);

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
  bundleProgram(outdir);
  cpSync(join(root, 'src/ansible/helper'), join(outdir, 'helper'), { recursive: true });
  cpSync(join(root, 'src/transport/openssh/askpass.sh'), join(outdir, 'askpass.sh'));
}

/**
 * Every start reads all of program.js's bytecode, so the code of the bundled roles is in cluster.js. Each of the two
 * hands the other the files that it imports, as `shared`. src/cli/compiled.ts joins them.
 */
function bundleProgram(outdir) {
  const engine = readdirSync(join(root, 'src')).flatMap((name) => (name === 'cluster' ? [] : `./src/${name}/*`));
  const cluster = bundlePart(sharing(CLUSTER_ENTRIES), [...engine, 'yaml']);
  const start = `export * from './src/cli/program.ts'; ${sharing(cluster.imports)}`;
  // Only signing a certificate needs the last two.
  const program = bundlePart(start, ['./src/cluster/*', '@peculiar/x509', 'reflect-metadata']);
  const missing = program.imports.filter((path) => !CLUSTER_ENTRIES.includes(path));
  if (missing.length > 0) throw new Error(`Add ${missing.join(' and ')} to CLUSTER_ENTRIES in scripts/bundle.js`);
  mkdirSync(outdir, { recursive: true });
  writeCompiled(join(outdir, 'cluster.js'), cluster.text);
  writeCompiled(join(outdir, 'program.js'), program.text);
}

const sharing = (paths) => `export const shared = { ${paths.map((path) => `'${path}': () => require('${path}')`)} };`;

/** One function, in the form that src/cli/compiled.ts calls. */
function bundlePart(contents, external) {
  const { outputFiles, metafile } = buildSync({
    ...common,
    stdin: { contents, resolveDir: root },
    outfile: 'part.js',
    write: false,
    metafile: true,
    format: 'cjs',
    external: [...common.external, ...external],
    supported: { 'dynamic-import': false },
    define: { 'import.meta.url': '__url' },
    banner: { js: "(function (module, require, __url, __dirname) { 'use strict';" },
    footer: { js: '})' },
  });
  const paths = metafile.outputs['part.js'].imports.map(({ path }) => path);
  return { text: outputFiles[0].text, imports: [...new Set(paths)].filter((path) => /^(\.\/src\/|yaml$)/.test(path)) };
}

function writeCompiled(outfile, text) {
  // One character beyond ASCII, even in a library's comment, makes the whole file slower to read.
  const source = text.replace(/^ *\/\/.*/gm, (line) => line.replace(/\P{ASCII}/gu, '?'));
  writeFileSync(outfile, source);
  // The loader sets the same, since V8 takes bytecode only under the flags that it was made with.
  setFlagsFromString(V8_FLAGS[Number.parseInt(process.versions.node, 10)] ?? '');
  // V8 would otherwise compile each function only when it is first called.
  setFlagsFromString('--no-lazy');
  const script = new Script(source, { filename: outfile });
  setFlagsFromString('--lazy');
  writeFileSync(`${outfile}.bytecode`, script.createCachedData());
}

if (resolve(process.argv[1] ?? '') === fileURLToPath(import.meta.url))
  bundle(process.argv[2] && resolve(process.argv[2]));
