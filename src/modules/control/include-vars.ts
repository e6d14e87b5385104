import { readdirSync, realpathSync } from 'node:fs';
import { extname, join } from 'node:path';
import { InputError } from '../../document/diagnostic.js';
import { type Dict, isDict, own, put, type Value } from '../../document/value.js';
import type { Scope } from '../../template/template.js';
import type { Definition, Raw } from '../../vars/layer.js';
import { statPath } from '../../vars/loader.js';
import { resolveRaw } from '../../vars/resolve.js';
import type { ArgumentSpec, Arguments } from '../arguments.js';
import { defineModule, TaskFailure } from '../module.js';

const args = {
  file: { type: 'localPath', description: 'A YAML or JSON file, looked for in `vars/`.' },
  dir: { type: 'localPath', description: 'A folder of such files, read in name order.' },
  name: { type: 'str', description: 'Put everything under this one variable.' },
  depth: { type: 'int', description: 'How many levels of `dir` to read; 0 is all.', default: 0 },
  files_matching: { type: 'str', description: 'Read only names that match this regular expression.' },
  ignore_files: { type: 'strings', description: 'Leave out names that end in one of these expressions.', default: [] },
  extensions: { type: 'strings', description: 'The extensions to read.', default: ['json', 'yaml', 'yml'] },
  hash_behaviour: {
    type: 'str',
    description: 'Whether a mapping is merged into the one that the variable holds.',
    choices: ['replace', 'merge'],
    default: 'replace',
  },
  ignore_unknown_extensions: { type: 'bool', description: 'Pass over other files, not fail.', default: false },
} as const satisfies ArgumentSpec;

export const includeVars = defineModule({
  name: 'include_vars',
  description: 'Loads variables from files on the controller.',
  example: '- include_vars: "{{ ansible_os_family }}.yaml"',
  control: true,
  freeForm: 'file',
  oneOf: [['file', 'dir']],
  exclusive: [['file', 'dir']],
  args,
  setsVariables: 'unknown',
  searchFolder: 'vars',
  plan(given, { controller, dialect, scope, findFile }) {
    const path = findFile('vars', given.dir ?? given.file ?? '');
    const folders = given.dir === undefined ? undefined : foldersIn(path, given.depth);
    // Ansible orders whole paths, which puts prod-old between prod and prod/eu.
    if (dialect === 'jinja') folders?.sort();
    const files = folders?.flatMap((folder) => filesIn(folder, given)) ?? [path];
    const { loader } = controller;
    let vars = new Map<string, Definition>();
    for (const file of files) {
      const { value, errors } = loader.problems.apart(() => loader.varsPath('include_vars', file, dialect));
      if (errors.length > 0) throw new InputError(errors);
      for (const layer of value ?? []) for (const [name, definition] of layer.vars) vars.set(name, definition);
    }
    if (given.name !== undefined) {
      vars = new Map([[given.name, { raw: Object.fromEntries([...vars].map(([name, { raw }]) => [name, raw])) }]]);
    }
    if (given.hash_behaviour === 'merge') {
      for (const [name, definition] of vars) {
        const earlier = isDict(definition.raw) ? scope.get(name) : undefined;
        if (earlier !== undefined) vars.set(name, { ...definition, raw: merged(earlier, definition.raw) });
      }
    }
    controller.setVars('include_vars', { origin: 'include_vars', vars });
    return { result: { ansible_included_var_files: files, ansible_facts: preview(vars, scope) } };
  },
});

function merged(earlier: Value | undefined, later: Raw): Raw {
  if (!isDict(earlier) || !isDict(later)) return later;
  const entries = Object.entries(later).map(([key, raw]) => [key, merged(own(earlier, key), raw)]);
  return { ...earlier, ...Object.fromEntries(entries) };
}

/** The names of the folders, or of the other entries, in a folder. A link counts as what it points to. */
function namesIn(folder: string, kind: 'folders' | 'files'): string[] {
  const isFolder = (name: string): boolean => statPath(join(folder, name))?.isDirectory() ?? false;
  return readdirSync(folder)
    .filter((name) => isFolder(name) === (kind === 'folders'))
    .sort();
}

/** A folder and those under it, to `depth` levels, or to all if that is 0. */
function foldersIn(folder: string, depth: number, around: readonly string[] = []): string[] {
  const real = realpathSync(folder);
  if (around.includes(real)) throw new TaskFailure(`${folder} is a link back to a folder that holds it`);
  const inner = depth === 1 ? [] : namesIn(folder, 'folders');
  return [folder, ...inner.flatMap((name) => foldersIn(join(folder, name), depth - 1, [...around, real]))];
}

function filesIn(folder: string, given: Arguments<typeof args>): string[] {
  return namesIn(folder, 'files')
    .filter((name) => given.files_matching === undefined || new RegExp(given.files_matching).test(name))
    .filter((name) => !given.ignore_files.some((pattern) => new RegExp(`${pattern}$`).test(name)))
    .filter((name) => {
      const known = given.extensions.includes(extname(name).slice(1));
      if (known || given.ignore_unknown_extensions) return known;
      throw new TaskFailure(`${join(folder, name)} does not end in one of: ${given.extensions.join(', ')}`);
    })
    .map((name) => join(folder, name));
}

/** The variables for `register`. They stay lazy, since most cannot be worked out yet and few are ever read there. */
function preview(vars: ReadonlyMap<string, Definition>, scope: Scope): Dict {
  const values: Dict = {};
  for (const [name, { raw }] of vars) {
    put(values, name, null);
    Object.defineProperty(values, name, { get: () => resolveRaw(raw, scope), enumerable: true });
  }
  return values;
}
