// Makes one executable that needs no Node, for this machine's OS and architecture: node scripts/package.js [FILE]
import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import {
  chmodSync,
  copyFileSync,
  cpSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { buildSync } from 'esbuild';
import { inject } from 'postject';
import { bundleCommand } from './bundle.js';

const root = fileURLToPath(new URL('..', import.meta.url));
/** The mark in a Node program that says whether it holds an application. */
const FUSE = 'NODE_SEA_FUSE_fce680ab2cc467b6e072b8b5df1996b2';
const common = { absWorkingDir: root, bundle: true, platform: 'node', format: 'cjs', logLevel: 'error' };

/** Lays the package out as it runs: the program, the roles, and the libraries that it loads on first use. */
function layOut(folder) {
  bundleCommand(join(folder, 'dist'));
  const native = ['esbuild', `@esbuild/${process.platform}-${process.arch}`].map((name) => `node_modules/${name}`);
  for (const name of ['package.json', 'LICENSE', 'playbooks', 'roles', 'docs', ...native]) {
    // node_modules/esbuild/bin holds a second copy of the native program.
    const filter = (path) => path !== join(root, 'node_modules/esbuild/bin');
    cpSync(join(root, name), join(folder, name), { recursive: true, dereference: true, filter });
  }
  const program = ['program.js', 'cluster.js'].map((name) => readFileSync(join(folder, 'dist', name), 'utf8')).join();
  const lazy = [...program.matchAll(/\bonFirstUse\("(?!node:)([^"]+)"\)/g)].map(([, name]) => name);
  for (const name of new Set([...lazy, '@viz-js/viz'])) {
    const stdin = { contents: `module.exports = require(${JSON.stringify(name)});`, resolveDir: root };
    buildSync({ ...common, stdin, outfile: join(folder, 'node_modules', name, 'index.js') });
  }
  writeFileSync(join(folder, 'NOTICES'), notices());
}

function notices() {
  const { packages } = JSON.parse(readFileSync(join(root, 'package-lock.json'), 'utf8'));
  const shipped = Object.entries(packages).filter(([path, { dev, optional }]) => path && !dev && !optional);
  const texts = shipped.map(([path, { version, license = '' }]) => {
    const files = readdirSync(join(root, path)).filter((name) => /^(licen[cs]e|notice)/i.test(name));
    const title = `## ${path.split('node_modules/').at(-1)} ${version} ${license}`;
    return [title, ...files.map((name) => readFileSync(join(root, path, name), 'utf8'))].join('\n\n');
  });
  const node = `## Node.js ${process.version}\n\nhttps://github.com/nodejs/node/blob/${process.version}/LICENSE`;
  return [node, ...texts].join('\n\n');
}

/** The list that src/cli/unpack.ts reads, and the contents of its files. */
function gather(folder) {
  const paths = readdirSync(folder, { recursive: true }).sort();
  const files = paths.flatMap((path) => {
    const stats = statSync(join(folder, path));
    return stats.isFile() ? { path, size: stats.size, executable: (stats.mode & 0o100) !== 0 } : [];
  });
  return { files, contents: Buffer.concat(files.map(({ path }) => readFileSync(join(folder, path)))) };
}

/** Node's form of an application: one script, and its assets. */
function makeBlob(work) {
  const [assets, main, output, config] = ['files', 'main.js', 'blob', 'sea.json'].map((name) => join(work, name));
  layOut(join(work, 'package'));
  const { files, contents } = gather(join(work, 'package'));
  writeFileSync(assets, contents);
  const { version } = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'));
  const hash = createHash('sha256').update(JSON.stringify(files)).update(contents).digest('hex').slice(0, 16);
  const define = { PACKED: JSON.stringify({ version, hash, files }) };
  buildSync({ ...common, entryPoints: ['src/cli/executable.ts'], outfile: main, define });
  writeFileSync(
    config,
    JSON.stringify({ main, output, assets: { files: assets }, disableExperimentalSEAWarning: true }),
  );
  execFileSync(process.execPath, ['--experimental-sea-config', config], { stdio: 'pipe' });
  return readFileSync(output);
}

const target = resolve(process.argv[2] ?? join(root, 'release', `tsplay-${process.platform}-${process.arch}`));
if (!readFileSync(process.execPath).includes(FUSE)) {
  console.error(`${process.execPath} cannot be made into one executable. Run this with a Node from nodejs.org.`);
  process.exit(1);
}
const work = mkdtempSync(join(tmpdir(), 'tsplay-package-'));
try {
  const executable = join(work, 'tsplay');
  const onMac = (...args) => process.platform === 'darwin' && execFileSync('codesign', [...args, executable]);
  copyFileSync(process.execPath, executable);
  chmodSync(executable, 0o755);
  onMac('--remove-signature');
  await inject(executable, 'NODE_SEA_BLOB', makeBlob(work), { sentinelFuse: FUSE, machoSegmentName: 'NODE_SEA' });
  onMac('--sign', '-');
  mkdirSync(dirname(target), { recursive: true });
  rmSync(target, { force: true });
  copyFileSync(executable, target);
  console.log(target);
} finally {
  rmSync(work, { recursive: true, force: true });
}
