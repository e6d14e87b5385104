import { InputError } from '../../document/diagnostic.js';
import type { Value } from '../../document/value.js';
import { type Field, type Form, isAmong, isBlank, truth } from '../../inventory/foreign/forms.js';
import { UndefinedError } from '../../template/compile.js';
import type { Scope } from '../../template/template.js';

/** How some of another tool's variables become a setting, or a part of one. */
export interface Rule {
  /** The rule is tried if one of these is set. */
  readonly from: readonly string[];
  /** The setting, and after a dot the keys inside it. */
  readonly to: string;
  /** Undefined if there is nothing to set. */
  convert(given: Given): Value | undefined;
  /** Set if a wrong value is an error, as it is under the setting's own name. Otherwise the warning names it. */
  readonly strict?: boolean;
  /** For the manual: a remark, or the values that tsplay has anyway. */
  readonly note?: string;
  readonly usual?: readonly Value[];
}

/** Ends a translation. Its message says why, and quotes no value. */
export class Untranslatable extends Error {}

export const OTHER_FORM = 'tsplay cannot take this value';

/** Whether a value has to wait for the run: it reads a fact, or has a lookup with side effects. */
export function waitsForRun({ message }: InputError): boolean {
  return /ahead of its task|\bansible_/.test(message);
}

/** What a rule reads its variables through. A variable that it has read counts as translated. */
export class Given {
  readonly taken = new Set<string>();
  /** Why variables, or parts of them such as `name[0].key`, were left. */
  readonly left = new Map<string, string>();

  constructor(
    readonly scope: Scope,
    private readonly strict: boolean,
  ) {}

  /** Undefined if it is not set, or empty. */
  get<T extends Value>(name: string, form: Form<T>): T | undefined {
    const value = this.scope.get(name);
    if (value === undefined) return undefined;
    this.taken.add(name);
    if (!this.strict && isBlank(value)) return undefined;
    const converted = form(value);
    if (converted === undefined) throw new Untranslatable(OTHER_FORM);
    return converted;
  }

  isOn(name: string): boolean | undefined {
    return this.get(name, truth);
  }

  /** Runs a step. If it fails, it has taken nothing, and `names` are left with the reason. */
  attempt<T>(names: readonly string[], step: () => T): T | undefined {
    const before = new Set(this.taken);
    try {
      return step();
    } catch (error) {
      const isTemplate = error instanceof InputError && !this.strict && !waitsForRun(error);
      if (!isTemplate && !(error instanceof Untranslatable)) throw error;
      for (const name of this.taken) if (!before.has(name)) this.taken.delete(name);
      for (const name of names) this.left.set(name, reasonOf(error));
      return undefined;
    }
  }
}

function reasonOf(error: Error): string {
  if (error instanceof Untranslatable) return error.message;
  if (error instanceof UndefinedError) return 'it reads something undefined';
  return error.message.includes('--templating jinja') ? 'it needs --templating jinja' : 'its template fails';
}

export function ruleOf([from, to, form, ...usual]: Field): Rule {
  const convert = (given: Given): Value | undefined => {
    const value = given.get(from, form);
    return value === undefined || isAmong(value, usual) ? undefined : value;
  };
  return { from: [from], to, convert, usual };
}

/** Another name for the whole setting. */
export function renamed(from: string, to: string): Rule {
  return { from: [from], to, strict: true, convert: (given) => given.get(from, (value) => value) };
}
