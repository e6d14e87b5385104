import { execFileSync } from 'node:child_process';
import {
  chmodSync,
  lstatSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { afterAll, expect } from 'vitest';
import type { Dict } from '../../../src/document/value.js';
import type { Module, Result } from '../../../src/modules/module.js';
import { connect } from '../../../src/transport/connect.js';
import type { Connection } from '../../../src/transport/connection.js';
import { type Script, sh } from '../../../src/transport/script.js';
import { type ModuleOptions, type ModuleRun, runModule } from '../../support/module.js';

export const isRoot = process.getuid?.() === 0;

process.umask(0o022);
const root = mkdtempSync(join(tmpdir(), 'tsplay-files-'));
chmodSync(root, 0o755);
const local = connect({ kind: 'local', address: 'localhost' }, { warn: () => {} });

afterAll(async () => {
  await local.close();
  execFileSync('chmod', ['-R', 'u+rwX', root]);
  rmSync(root, { recursive: true });
});

/** A new folder that holds these files. */
export function folder(files: Record<string, string | Buffer> = {}): string {
  const path = mkdtempSync(join(root, 'case-'));
  chmodSync(path, 0o755);
  for (const [name, data] of Object.entries(files)) {
    mkdirSync(dirname(join(path, name)), { recursive: true });
    writeFileSync(join(path, name), data);
  }
  return path;
}

/** Everything below a folder: "MODE text" for a file, "MODE/" for a folder and "-> target" for a link. */
export function tree(path: string, prefix = ''): Record<string, string> {
  return Object.fromEntries(
    readdirSync(path).flatMap((name) => {
      const stats = lstatSync(join(path, name));
      const mode = (stats.mode & 0o7777).toString(8);
      if (stats.isSymbolicLink()) return [[prefix + name, `-> ${readlinkSync(join(path, name))}`]];
      if (stats.isFile()) return [[prefix + name, `${mode} ${readFileSync(join(path, name))}`]];
      return [[prefix + name, `${mode}/`], ...Object.entries(tree(join(path, name), `${prefix}${name}/`))];
    }),
  );
}

export interface TestHost {
  readonly name: string;
  run(module: Module, args: Dict, options?: ModuleOptions): Promise<ModuleRun>;
  /** Runs under --check, for real, and again. Only the second may change anything; gives its result. */
  converge(path: string, module: Module, args: Dict, options?: ModuleOptions): Promise<Result>;
}

/** This machine, with every script passed through `wrap`. */
export function testHost(name: string, wrap: (script: Script) => Script): TestHost {
  const connection = {
    probe: (script, options) => local.probe(wrap(script), options),
    run: (script, options) => local.run(wrap(script), options),
  } as Connection;
  const run: TestHost['run'] = (module, args, options) => runModule(module, args, { connection, ...options });
  return {
    name,
    run,
    async converge(path, module, args, options) {
      const before = tree(path);
      const checked = await run(module, args, { ...options, check: true });
      expect(checked.result.failed && checked.result.msg).toBeUndefined();
      expect(checked.result.changed).toBe(true);
      expect(tree(path)).toEqual(before);
      const first = await run(module, args, options);
      expect(first.result.failed && first.result.msg).toBeUndefined();
      expect(first).toMatchObject({ result: { changed: true }, probes: 1 });
      const second = await run(module, args, options);
      expect(second.result.failed && second.result.msg).toBeUndefined();
      expect(second).toMatchObject({ result: { changed: false }, probes: 1, runs: 0 });
      return first.result;
    },
  };
}

export const gnu = testHost('GNU', (script) => script);

const applets = folder();
execFileSync('busybox', ['--install', '-s', applets]);
export const busybox = testHost('BusyBox', (script) => sh`PATH=${applets}; exec sh -c ${script.text}`);

/** An ordinary user, who may write only where everyone may. */
export const ordinary = isRoot
  ? testHost(
      'nobody',
      (script) => sh`cd /; exec setpriv --reuid 65534 --regid 65534 --clear-groups sh -c ${script.text}`,
    )
  : gnu;

export const HOSTS = [gnu, busybox];
