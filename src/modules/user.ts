import { createRequire } from 'node:module';
import { dirname } from 'node:path';
import { compileFunction } from 'node:vm';
import type { BuildFailure } from 'esbuild';
import { inputError, type Position } from '../document/diagnostic.js';
import * as authoring from './authoring.js';
import type { Module } from './module.js';

/** Loads a user's module from a TypeScript or JavaScript file. Its `tsplay` import is this running program. */
export function loadUserModule(file: string, at: Position): Module {
  const code = compile(file, at);
  const loaded: { exports: { default?: Partial<Module> } & Partial<Module> } = { exports: {} };
  const requireBeside = createRequire(file);
  const require = (name: string): unknown => (name === 'tsplay' ? authoring : requireBeside(name));
  try {
    const run = compileFunction(code, ['module', 'exports', 'require', '__dirname'], { filename: file });
    run(loaded, loaded.exports, require, dirname(file));
  } catch (error) {
    throw inputError(`${file} failed while loading: ${error instanceof Error ? error.message : error}`, at);
  }
  const module = loaded.exports.default ?? loaded.exports;
  if (typeof module.plan !== 'function' || typeof module.name !== 'string' || typeof module.args !== 'object') {
    throw inputError(
      `${file} does not export a module`,
      at,
      'Write: export default defineModule({ name, args, plan }).',
    );
  }
  return module as Module;
}

function compile(file: string, at: Position): string {
  const { buildSync } = createRequire(import.meta.url)('esbuild') as typeof import('esbuild');
  try {
    const options = {
      bundle: true,
      packages: 'external',
      platform: 'node',
      format: 'cjs',
      logLevel: 'silent',
    } as const;
    return buildSync({ ...options, entryPoints: [file], write: false }).outputFiles[0]?.text ?? '';
  } catch (error) {
    const [first] = (error as Partial<BuildFailure>).errors ?? [];
    if (!first) throw error;
    const { location } = first;
    throw inputError(
      first.text,
      location ? { file: location.file, line: location.line, column: location.column + 1 } : at,
    );
  }
}
