// A unit's command line, as systemd puts it together from its variables, and edits of the files that hold those.

import type { Leaf } from '../observe/applied.js';
import { flagsIn } from '../observe/kubelet.js';

export interface Unit {
  /** The words of ExecStart, with its variables still in them. */
  readonly command: readonly string[];
  readonly environment: Readonly<Record<string, string>>;
  /** In order. A later one wins, and each wins over `environment`. */
  readonly files: readonly string[];
}

type Texts = ReadonlyMap<string, string>;

const ASSIGNMENT = /^([ \t]*(\w+)=)((?:"(?:[^"\\]|\\.)*"|'[^']*')[ \t]*$|(?:[^\n\\]|\\.)*)/gms;
const WORD = /(?:"(?:[^"\\]|\\.)*"|'[^']*'|\\.|\S)+/gs;

const wordsIn = (value: string): string[] => value.match(WORD) ?? [];

const unquoted = (word: string): string =>
  word.replace(/"((?:[^"\\]|\\.)*)"|'([^']*)'|\\(.)/gs, (_, double?: string, single?: string, escaped?: string) =>
    double === undefined ? (single ?? escaped ?? '') : double.replace(/\\(.)/gs, '$1'),
  );

function decoded(written: string): string {
  const text = written.trim();
  if (text.startsWith("'")) return text.slice(1, -1);
  const joined = (_: string, next: string): string => (next === '\n' ? '' : next);
  return text.startsWith('"') ? text.slice(1, -1).replace(/\\(["\\`$\n])/g, joined) : text.replace(/\\(.)/gs, joined);
}

/** From what "systemctl show" prints. */
export function readUnit(shown: string): Unit {
  const [, command = ''] = /^ExecStart=.*? argv\[\]=(.*?) ; ignore_errors=/m.exec(shown) ?? [];
  const pairs = wordsIn(/^Environment=(.*)$/m.exec(shown)?.[1] ?? '').map((word) => unquoted(word).split(/=(.*)/s));
  return {
    command: command.split(' ').filter(Boolean),
    environment: Object.fromEntries(pairs),
    files: [...shown.matchAll(/^EnvironmentFiles=(.*) \(ignore_errors=/gm)].map(([, path = '']) => path),
  };
}

/** The last assignment of each variable. */
function assignments({ files }: Unit, texts: Texts): Map<string, { path: string; value: string }> {
  const all = files.flatMap((path) =>
    [...(texts.get(path) ?? '').matchAll(ASSIGNMENT)].map(
      ([, , name = '', value = '']) => [name, { path, value: decoded(value) }] as const,
    ),
  );
  return new Map(all);
}

const variablesOf = ({ command }: Unit): string[] => command.flatMap((word) => /^\$(\w+)$/.exec(word)?.[1] ?? []);

/** The flags that the unit would start with. */
export function flagsOf(unit: Unit, texts: Texts): Record<string, string> {
  const assigned = assignments(unit, texts);
  const value = (name: string): string => assigned.get(name)?.value ?? unit.environment[name] ?? '';
  return flagsIn(
    unit.command.flatMap((word) =>
      /^\$\w+$/.test(word)
        ? wordsIn(value(word.slice(1))).map(unquoted)
        : word.replace(/\$\{(\w+)\}/g, (_, name) => value(name)),
    ),
  );
}

/**
 * The new texts of the files that change. A flag leaves each variable that holds it, and goes at the end of the last
 * one that a file sets, where it wins. Undefined if a flag is to be set and there is no such variable.
 */
export function withFlags(
  unit: Unit,
  texts: Texts,
  wishes: readonly Pick<Leaf, 'path' | 'value'>[],
): Map<string, string> | undefined {
  const assigned = assignments(unit, texts);
  const used = variablesOf(unit).filter((name) => assigned.has(name));
  const flags = wishes.map(({ path }) => `--${path[0]}`);
  const added = wishes.flatMap(({ path, value }) =>
    value === null ? [] : `--${path[0]}=${value}`.replace(/[\s"'\\]/g, '\\$&'),
  );
  const holdsOne = (name: string): boolean =>
    wordsIn(assigned.get(name)?.value ?? '').some((word) => flags.includes(unquoted(word).replace(/=.*/s, '')));
  const home = used.findLast((name) => name.endsWith('ARGS')) ?? used.at(-1);
  if (added.length > 0 && home === undefined) return undefined;
  const edited = new Map<string, string>();
  for (const [name, { path, value }] of assigned) {
    if (!used.includes(name) || !(holdsOne(name) || (name === home && added.length > 0))) continue;
    const kept = wordsIn(value).filter((word, index, all) => {
      const isItsValue = !unquoted(word).startsWith('-') && flags.includes(unquoted(all[index - 1] ?? ''));
      return !isItsValue && !flags.includes(unquoted(word).replace(/=.*/s, ''));
    });
    const written = `"${[...kept, ...(name === home ? added : [])].join(' ').replace(/["\\`$]/g, '\\$&')}"`;
    const text = edited.get(path) ?? texts.get(path) ?? '';
    const last = [...text.matchAll(ASSIGNMENT)].findLast((each) => each[2] === name);
    if (last) edited.set(path, text.slice(0, last.index) + last[1] + written + text.slice(last.index + last[0].length));
  }
  return edited;
}
