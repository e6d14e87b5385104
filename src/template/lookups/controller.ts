import { join } from 'node:path';
import { mayBlock } from '../../document/blocking.js';
import { decode } from '../../document/bytes.js';
import { onFirstUse } from '../../document/packages.js';
import { own, type Value } from '../../document/value.js';
import {
  any,
  type Builtins,
  builtin,
  flag,
  mapping,
  oneOf,
  optional,
  or,
  refuseLookAhead,
  rest,
  string,
} from '../builtin.js';
import { type Data, isMapping, missing, plain, Undefined } from '../data.js';
import { overlay } from '../file-variables.js';
import { toBoolean } from '../filters/convert.js';
import { flatten } from '../filters/lists.js';
import { environmentVariable } from '../filters/paths.js';
import { readVariable } from '../frame.js';
import { MAX_TEXT, nested } from '../limits.js';
import { pythonRegex } from '../regex.js';
import { candidates, glob, searchFile } from '../search.js';
import { noteSideEffect } from '../side-effects.js';
import { Fault } from '../source.js';
import { splitLines, strip } from '../strings.js';
import type { Scope } from '../template.js';

// The lookups that read the controller: its files, its environment and its commands.

const processes = onFirstUse<typeof import('node:child_process')>('node:child_process');

export function requireFile(scope: Scope, folder: string, name: Data): string {
  const { found, tried } = searchFile(scope.searchPath, folder, string.read(name));
  if (!found) throw new Fault(`cannot find the file "${name}"`, `Looked for ${tried.join(', ')}.`);
  return found;
}

function runCommand(command: Data, scope: Scope): string {
  refuseLookAhead(scope, 'a command');
  noteSideEffect();
  mayBlock();
  const playbookFolder = scope.get('playbook_dir');
  const { status, signal, stdout, stderr, error } = processes().spawnSync('/bin/sh', ['-c', string.read(command)], {
    cwd: typeof playbookFolder === 'string' ? playbookFolder : undefined,
    maxBuffer: MAX_TEXT,
    stdio: ['ignore', 'pipe', 'pipe'],
  });
  if (error) throw new Fault(`the command could not run: ${error.message}`);
  const said = decode(stderr).trim();
  if (status !== 0) throw new Fault(`the command ended with ${signal ?? `status ${status}`}${said && `: ${said}`}`);
  return decode(stdout);
}

function namesIn(value: Data, separators: RegExp): string[] {
  return flatten([value]).flatMap((name) => string.read(name).split(separators));
}

function firstFound(terms: Data[], defaults: { files: Data; paths: Data; skip: boolean }, scope: Scope): Data[] {
  let { skip } = defaults;
  const names = (terms.length > 0 ? flatten(terms) : [defaults.files]).flatMap((term) => {
    const { files, paths, skip: skips } = isMapping(term) ? { ...defaults, ...term } : { ...defaults, files: term };
    const unknown = isMapping(term) && Object.keys(term).find((key) => !Object.hasOwn(defaults, key));
    if (unknown) throw new Fault(`first_found has no setting "${unknown}"`);
    if (isMapping(term)) skip = toBoolean(skips) === true;
    const folders = namesIn(paths, /[,:;]/);
    const bare = namesIn(files, /[,;]/);
    return folders.length === 0
      ? bare
      : folders.flatMap((folder) => bare.map((file) => (file.startsWith('/') ? file : join(folder, file))));
  });
  for (const name of names) {
    const { found } = searchFile(scope.searchPath, scope.searchFolder ?? 'files', name);
    if (found) return [found];
  }
  if (skip) return [];
  throw new Fault(`none of these files exists: ${names.join(', ')}`, 'Pass skip=true if that is fine.');
}

const marker = optional(string);

export const CONTROLLER_LOOKUPS: Builtins = {
  env: builtin({ terms: rest, default: or({ ...any, takesUndefined: true }, '') }, (args) =>
    args.terms.map((term) => environmentVariable(string.read(term).trim().split(/\s/)[0] ?? '') ?? args.default),
  ),
  file: builtin({ terms: rest, lstrip: or(flag, false), rstrip: or(flag, true) }, ({ terms, lstrip, rstrip }, scope) =>
    terms.map((term) => {
      const content = scope.readFile(requireFile(scope, 'files', term));
      return lstrip || rstrip
        ? strip(content, undefined, lstrip && rstrip ? 'both' : lstrip ? 'left' : 'right')
        : content;
    }),
  ),
  unvault: builtin({ terms: rest }, ({ terms }, scope) =>
    terms.map((term) => scope.readFile(requireFile(scope, 'files', term))),
  ),
  template: builtin(
    {
      terms: rest,
      template_vars: or(mapping, {}),
      templating: or(oneOf('jinja', 'handlebars'), 'jinja'),
      trim_blocks: optional(flag),
      lstrip_blocks: optional(flag),
      variable_start_string: marker,
      variable_end_string: marker,
      comment_start_string: marker,
      comment_end_string: marker,
      // Ansible 2.20 accepts these two and acts on neither.
      convert_data: optional(flag),
      jinja2_native: optional(flag),
    },
    (args, scope) =>
      args.terms.map((term) => {
        const file = requireFile(scope, 'templates', term);
        const template = scope.readTemplate(file, args.templating, {
          trimBlocks: args.trim_blocks,
          lstripBlocks: args.lstrip_blocks,
          variableStart: args.variable_start_string,
          variableEnd: args.variable_end_string,
          commentStart: args.comment_start_string,
          commentEnd: args.comment_end_string,
        });
        const get = (name: string): Value | undefined => {
          const given = own(args.template_vars, name);
          if (given === undefined && name === 'template_path')
            return args.templating === 'jinja' ? string.read(term) : file;
          return given === undefined ? scope.get(name) : plain(given);
        };
        const inner = overlay(scope, get, args.template_vars);
        return nested(`the template ${file}`, () => template.evaluate(inner));
      }),
  ),
  pipe: builtin({ terms: rest }, ({ terms }, scope) => terms.map((term) => runCommand(term, scope).trimEnd())),
  lines: builtin({ terms: rest }, ({ terms }, scope) => terms.flatMap((term) => splitLines(runCommand(term, scope)))),
  fileglob: builtin({ terms: rest }, ({ terms }, scope) =>
    flatten(terms).flatMap(
      (term) =>
        candidates(scope.searchPath, 'files', string.read(term))
          .map(glob)
          .find((paths) => paths.length > 0) ?? [],
    ),
  ),
  first_found: builtin(
    { terms: rest, files: or(any, []), paths: or(any, []), skip: or(flag, false) },
    ({ terms, ...defaults }, scope) => firstFound(terms, defaults, scope),
  ),
  vars: builtin({ terms: rest, default: or<Data | undefined>(any, undefined) }, (args, scope) =>
    args.terms.map((term) => {
      const value = readVariable(scope, string.read(term));
      if (value !== undefined && !(value instanceof Undefined)) return value;
      return args.default === undefined ? (value ?? missing(`"${term}" is undefined`)) : args.default;
    }),
  ),
  inventory_hostnames: builtin({ terms: rest }, ({ terms }, scope) => {
    if (!scope.matchHosts) throw new Fault('there is no inventory here');
    return scope.matchHosts(flatten(terms).map(string.read).join(','));
  }),
  varnames: builtin({ terms: rest }, ({ terms }, scope) =>
    terms.flatMap((term) => [...scope.names()].filter((name) => name.search(pythonRegex(string.read(term))) >= 0)),
  ),
};
