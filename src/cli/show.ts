import { InputError, type Problems } from '../document/diagnostic.js';
import { Float, type Value } from '../document/value.js';
import type { Secrets } from '../vars/secrets.js';
import { printDiagnostics } from './diagnostics.js';

/** Prints the warnings, or throws everything if there is an error among them. Nothing in either shows a secret. */
export function reportProblems(problems: Problems, secrets: Secrets): void {
  const masked = problems.all.map((found) => secrets.maskDiagnostic(found));
  if (problems.failed) throw new InputError(masked);
  printDiagnostics(masked);
}

/** JSON in which `1.30` is still spelt so. JSON.stringify cannot be handed a number's text, so it is marked and put in. */
export function jsonText(value: Value, indent: number = 0): string {
  const mark = `float${Math.random().toString(36).slice(2)}:`;
  let marked = false;
  function keepSpelling(this: Record<string, Value>, key: string, plain: Value): Value {
    const original = this[key];
    if (!(original instanceof Float) || !/^-?(?:0|[1-9]\d*)(?:\.\d+)?$/.test(original.text)) return plain;
    marked = true;
    return mark + original.text;
  }
  const text = JSON.stringify(value, keepSpelling, indent);
  return marked ? text.replace(new RegExp(`"${mark}([^"]*)"`, 'g'), '$1') : text;
}
