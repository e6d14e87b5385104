import { type Diagnostic, InputError } from '../../document/diagnostic.js';
import { UndefinedError } from '../../template/compile.js';
import type { Scope } from '../../template/template.js';
import { declaredValue } from '../foreign/shared-names.js';
import { translatedValue } from '../foreign/translate.js';
import { diagnose } from './diagnose.js';
import type { Entries, Group, Setting, ValuesOf } from './setting.js';
import { type Fault, isUnset } from './shape.js';

export function defaultOf<T>(entry: Setting<T>, scope: Scope): T {
  return entry.default instanceof Function ? entry.default(scope) : entry.default;
}

/** The one way from variables to a setting's value: its own name, then other tools' names, then its default. */
function resolve<T>(name: string, entry: Setting<T>, scope: Scope, faults: Fault[]): T | undefined {
  const declared = declaredValue(name, scope);
  const value = declared === undefined ? translatedValue(name, entry.shape, scope) : declared;
  return isUnset(value) ? defaultOf(entry, scope) : entry.shape.read(value, [name], faults);
}

/** Thrown at a check that reads a setting which has no value. */
const NO_VALUE = Symbol('no value');

function evaluate<E extends Entries>(
  { settings, checks }: Group<E>,
  scope: Scope,
  canWait: (error: InputError) => boolean,
  complete: boolean,
): { values: ValuesOf<E>; diagnostics: Diagnostic[] } {
  const faults: Fault[] = [];
  const diagnostics: Diagnostic[] = [];
  const attempt = <T>(step: () => T): T | undefined => {
    try {
      return step();
    } catch (error) {
      if (error === NO_VALUE) return undefined;
      if (!(error instanceof InputError)) throw error;
      if (!canWait(error)) diagnostics.push(...error.diagnostics);
      return undefined;
    }
  };
  const values = {} as ValuesOf<E>;
  const unknown = (): never => {
    throw NO_VALUE;
  };
  for (const [name, entry] of Object.entries(settings)) {
    const value = attempt(() => resolve(name, entry, scope, faults));
    if (value === undefined) Object.defineProperty(values, name, { get: unknown });
    else (values as Record<string, unknown>)[name] = value;
  }
  for (const check of checks) faults.push(...(attempt(() => check(values, scope)) ?? []));
  const due = faults.filter(({ missing }) => complete || !missing);
  return { values, diagnostics: [...diagnostics, ...due.map((fault) => diagnose(fault, scope))] };
}

/** The typed values of a group. Throws one InputError with every fault. */
export function readSettings<E extends Entries>(group: Group<E>, scope: Scope): ValuesOf<E> {
  const { values, diagnostics } = evaluate(group, scope, () => false, true);
  if (diagnostics.length > 0) throw new InputError(diagnostics);
  return values;
}

/** Some of a group's settings, for when the others may still depend on facts. */
export function readSome<E extends Entries, const K extends keyof E & string>(
  { settings }: Group<E>,
  names: readonly K[],
  scope: Scope,
): ValuesOf<Pick<E, K>> {
  const chosen = Object.fromEntries(names.map((name) => [name, settings[name]])) as Pick<E, K>;
  return readSettings({ settings: chosen, checks: [] }, scope);
}

/** The faults that show with no host. A value that needs a fact or a lookup with side effects waits for the run. */
export function settingFaults<E extends Entries>(
  group: Group<E>,
  scope: Scope,
  complete: boolean = true,
): Diagnostic[] {
  const canWait = (error: InputError): boolean =>
    error instanceof UndefinedError || error.message.includes('ahead of its task');
  return evaluate(group, scope, canWait, complete).diagnostics;
}
