import { InputError } from '../../document/diagnostic.js';
import { didYouMean } from '../../document/suggest.js';
import { own } from '../../document/value.js';
import { type Builtin, type Builtins, checkAndInvoke } from '../builtin.js';
import { type Data, defined, iterate, type Mapping, stored, Undefined } from '../data.js';
import { type NoteUnknown, pluginCall, requirePlugin } from '../plugins.js';
import { shortName } from '../short-name.js';
import { Fault, UndefinedError } from '../source.js';
import type { Dialect, Scope } from '../template.js';
import { CONTROLLER_LOOKUPS } from './controller.js';
import { LOOP_LOOKUPS } from './loops.js';
import { PASSWORD_LOOKUPS } from './password.js';
import { TABLE_LOOKUPS } from './tables.js';
import { URL_LOOKUPS } from './url.js';

/** Each takes its terms as positional arguments, and gives a list. */
const LOOKUPS: Builtins = {
  ...CONTROLLER_LOOKUPS,
  ...LOOP_LOOKUPS,
  ...PASSWORD_LOOKUPS,
  ...TABLE_LOOKUPS,
  ...URL_LOOKUPS,
};

export function lookupNames(): string[] {
  return Object.keys(LOOKUPS);
}

/** One that is not built in is left to the plugins, and `note` is told. */
export function requireLookup(name: string, note?: NoteUnknown): Builtin {
  const found = own(LOOKUPS, shortName(name));
  if (found) return found;
  const unknown = { kind: 'lookup', name, fix: didYouMean(shortName(name), lookupNames()) } as const;
  note?.(unknown);
  return pluginCall(unknown);
}

/** `dialect` is that of the caller. A lookup with the parameter `templating` follows it. */
export function callLookup(name: string, terms: Data[], options: Mapping, scope: Scope, dialect?: Dialect): Data {
  const target = requireLookup(name);
  const isBuiltIn = Object.hasOwn(LOOKUPS, shortName(name));
  const known = target.parameters.flatMap(([key, { collects }]) => (collects ? [] : key));
  const given = Object.entries(options).filter(([key]) => {
    // Ansible's lookups pass over an argument that they lack, so roles have such.
    if (!isBuiltIn || dialect !== 'jinja' || known.includes(key)) return true;
    const warning = `the lookup ${name} has no argument "${key}", which is passed over. ${didYouMean(key, known) ?? ''}`;
    if (!scope.speculative) scope.warn?.(warning.trim());
    return false;
  });
  const follows = dialect && known.includes('templating') && { templating: dialect };
  return checkAndInvoke(`the lookup ${name}`, target, terms, { ...follows, ...Object.fromEntries(given) }, scope);
}

interface LookupCall {
  readonly name: string;
  readonly terms: Data[];
  readonly options: Mapping;
  readonly wantlist: boolean;
  readonly errors: 'strict' | 'warn' | 'ignore';
}

/** Ansible's `lookup()` and `query()`. */
export function lookup({ name, terms, options, wantlist, errors }: LookupCall, scope: Scope, dialect: Dialect): Data {
  requireLookup(name, (unknown) => requirePlugin(unknown, scope.plugins));
  let found: Data;
  try {
    found = callLookup(name, terms, options, scope, dialect);
  } catch (error) {
    if (error instanceof UndefinedError) return new Undefined(() => error);
    // While looking ahead, a failure may be only the refusal to run, which must not become an empty answer.
    if (errors === 'strict' || scope.speculative || !(error instanceof Fault || error instanceof InputError))
      throw error;
    if (errors === 'warn') scope.warn?.(`the lookup ${name} failed: ${error.message}`);
    return wantlist ? [] : null;
  }
  const values = iterate(defined(found)).map(stored);
  if (wantlist || values.length === 0) return values;
  if (values.length === 1) return values[0] ?? null;
  return values.every((value) => typeof value === 'string') ? values.join(',') : values;
}
