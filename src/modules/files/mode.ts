import type { Value } from '../../document/value.js';
import { ArgumentError } from '../arguments.js';

/** What a symbolic mode is applied to. */
export interface ModeBase {
  readonly mode: number;
  readonly directory: boolean;
  readonly umask: number;
}

const CLAUSE = /^([ugoa]*)((?:[-+=](?:[ugo]|[rwxXst]*))+)$/;
const CLASSES: Record<string, number> = { u: 0o4700, g: 0o2070, o: 0o1007, a: 0o7777 };
const BITS: Record<string, number> = { r: 0o444, w: 0o222, x: 0o111, s: 0o6000, t: 0o1000 };

export function octal(mode: number): string {
  return mode.toString(8).padStart(4, '0');
}

export function checkMode(mode: Value): void {
  if (mode !== '') parseMode(mode);
}

/** Reads a `mode` argument into a function that gives the permission bits. Fails if it is not a mode. */
export function parseMode(mode: Value): (base: ModeBase) => number {
  if (typeof mode === 'number' && Number.isInteger(mode) && mode >= 0) {
    refuseDecimalSlip(mode);
    if (mode <= 0o7777) return () => mode;
  }
  if (typeof mode === 'string') {
    const digits = /^(?:0o)?0*([0-7]{1,4})$/.exec(mode.trim())?.[1];
    if (digits !== undefined) return () => Number.parseInt(digits, 8);
    const clauses = mode.split(',');
    if (clauses.every((clause) => CLAUSE.test(clause))) {
      return (base) => clauses.reduce((bits, clause) => applyClause(clause, { ...base, mode: bits }), base.mode);
    }
  }
  throw new ArgumentError(
    `mode must be octal, like "0644", or symbolic, like "u=rw,go=r", not ${JSON.stringify(mode)}`,
  );
}

/** YAML gives 420 for `0644` and 644 for `644`. Only the second makes more sense when its digits are read as octal. */
function refuseDecimalSlip(mode: number): void {
  if (!/^[0-7]{3,4}$/.test(String(mode))) return;
  if (mode <= 0o7777 && (isUsual(mode) || !isUsual(Number.parseInt(String(mode), 8)))) return;
  const meant = String(mode).padStart(4, '0');
  throw new ArgumentError(
    `mode ${mode} is a decimal number, which would set the permissions ${octal(mode)}`,
    `Write it in quotes: "${meant}"`,
  );
}

/** Nobody has more rights than the class before, and whoever may write may read. */
function isUsual(mode: number): boolean {
  const [user, group, other] = [(mode >> 6) & 7, (mode >> 3) & 7, mode & 7];
  return (group & ~user) === 0 && (other & ~group) === 0 && [user, group, other].every((bits) => (bits & 6) !== 2);
}

function applyClause(clause: string, base: ModeBase): number {
  const [, who = '', actions = ''] = CLAUSE.exec(clause) ?? [];
  const affected = [...(who || 'a')].reduce((bits, letter) => bits | (CLASSES[letter] ?? 0), 0);
  const settable = who ? affected : affected & ~base.umask;
  let mode = base.mode;
  for (const [, operator, letters = ''] of actions.matchAll(/([-+=])([^-+=]*)/g)) {
    const bits = [...letters].reduce((all, letter) => all | bitsOf(letter, mode, base.directory), 0) & settable;
    if (operator === '-') mode &= ~bits;
    else mode = (operator === '=' ? mode & ~affected : mode) | bits;
  }
  return mode;
}

function bitsOf(letter: string, mode: number, directory: boolean): number {
  if (letter === 'X') return directory || mode & 0o111 ? 0o111 : 0;
  return BITS[letter] ?? ((mode >> (3 * 'ogu'.indexOf(letter))) & 7) * 0o111;
}
