// Counting and listing, for text that people read.
import { oneLine } from './safe-text.js';

export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? '' : 's'}`;
}

/** Every host by name, with numbered runs written as in an inventory: `node[01:40]`. */
export function hostList(hosts: readonly string[]): string {
  const parts = hosts.map((name) => {
    const [, head = name, digits = '', tail = ''] = /^(.*?)(\d{1,9})(\D*)$/s.exec(name) ?? [];
    return { name, head, digits, tail };
  });
  const compare = (a: string, b: string): number => (a < b ? -1 : Number(a > b));
  parts.sort((a, b) => compare(a.head, b.head) || compare(a.tail, b.tail) || Number(a.digits) - Number(b.digits));
  const runs: (typeof parts)[] = [];
  for (const part of parts) {
    const run = runs.at(-1);
    const first = run?.[0];
    const next = first?.digits && String(Number(first.digits) + (run?.length ?? 0)).padStart(first.digits.length, '0');
    if (run && first && part.name === first.head + next + first.tail) run.push(part);
    else runs.push([part]);
  }
  const spell = (run: typeof parts): string[] => {
    const [first] = run;
    if (!first || run.length < 4) return run.map(({ name }) => name);
    return [`${first.head}[${first.digits}:${run.at(-1)?.digits}]${first.tail}`];
  };
  return oneLine(runs.flatMap(spell).join(', '));
}

/** A line that is said only on a condition, to be spread into a list. */
export const when = (condition: unknown, text: string): string[] => (condition ? [text] : []);

export type Group<T> = [T, ...T[]];

export function groupBy<T>(items: Iterable<T>, keyOf: (item: T) => string | number): Group<T>[] {
  const groups = new Map<string | number, Group<T>>();
  for (const item of items) {
    const key = keyOf(item);
    const group = groups.get(key);
    if (group) group.push(item);
    else groups.set(key, [item]);
  }
  return [...groups.values()];
}
