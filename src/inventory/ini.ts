import { InputError, inputError, type Position } from '../document/diagnostic.js';
import { didYouMean } from '../document/suggest.js';
import { pythonLiteral } from '../template/literal.js';
import type { Definition } from '../vars/layer.js';
import { declareHosts } from './host-names.js';
import { declared, type Reading } from './reader.js';

const KINDS = ['hosts', 'vars', 'children'] as const;

interface Section {
  readonly group: string;
  readonly kind: (typeof KINDS)[number];
  readonly vars: Map<string, Definition>;
}

export function readIni(text: string, file: string, reading: Reading): void {
  const { table, loader } = reading;
  const known = new Set<string>();
  /** Groups that a line relies on, which some section must declare. */
  const relied = new Map<string, Position>();
  const rely = (group: string, at: Position): void => {
    if (!table.hasGroup(group)) relied.set(group, at);
  };
  const sections: Section[] = [];
  // Undefined after a broken heading, whose lines would only give misleading errors.
  let section: Section | undefined = { group: 'ungrouped', kind: 'hosts', vars: new Map() };

  const readLine = (line: string, at: Position): void => {
    if (isHeading(line)) {
      section = undefined;
      section = heading(line, at);
      if (section.kind === 'vars') rely(section.group, at);
      else known.add(section.group);
      table.group(section.group);
      sections.push(section);
    } else if (section?.kind === 'hosts') hostLine(line, section.group, at, reading);
    else if (section?.kind === 'vars') {
      const equals = line.indexOf('=');
      if (equals < 0) throw inputError(`a line under [${section.group}:vars] must be name=value`, at);
      const name = line.slice(0, equals).trim();
      define(section.vars, name, line.slice(equals + 1).trim(), { ...at, length: name.length }, reading);
    } else if (section) {
      const child = /^([^:\]\s]+)\s*(?:[#;].*)?$/.exec(line)?.[1];
      if (!child) throw inputError(`a line under [${section.group}:children] must be one group's name`, at);
      rely(child, at);
      table.link(section.group, child, at);
    }
  };

  text.split('\n').forEach((written, index) => {
    const line = written.trim();
    if (line === '' || line.startsWith('#') || line.startsWith(';')) return;
    const at = { file, line: index + 1, column: written.indexOf(line) + 1, length: line.length };
    loader.problems.attempt(() => readLine(line, at));
  });
  for (const { group, kind, vars } of sections) {
    if (kind === 'vars')
      loader.problems.attempt(() => table.groupVars(group, { origin: `vars of group ${group}`, vars }));
  }
  for (const [group, at] of relied) {
    if (known.has(group)) continue;
    const fix = didYouMean(group, known) ?? `Add a [${group}] section, even an empty one.`;
    loader.problems.error(`there is no group "${group}"`, at, fix);
  }
}

/** A host's line may start with a bracket too: `[2001:db8::1]:22`, or the range in `[a:c].example.test`. */
function isHeading(line: string): boolean {
  return line.startsWith('[') && !/^\[[\w.]*:[\w:.]*\][^\s#;]/.test(line);
}

function heading(line: string, at: Position): Section {
  const [, group, written = 'hosts'] = /^\[([^:\]\s]+)(?::(\w+))?\]\s*(?:[#;].*)?$/.exec(line) ?? [];
  const forms = 'A heading is [group], [group:vars] or [group:children], with no spaces.';
  if (!group) throw inputError('this is not a valid section heading', at, forms);
  const kind = KINDS.find((candidate) => candidate === written);
  if (!kind) throw inputError(`a section cannot be of the kind "${written}"`, at, didYouMean(written, KINDS) ?? forms);
  return { group, kind, vars: new Map() };
}

function hostLine(line: string, group: string, at: Position, reading: Reading): void {
  const [host, ...settings] = words(line, at, reading);
  if (!host) return;
  const vars = new Map<string, Definition>();
  for (const { text, at: place } of settings) {
    const equals = text.indexOf('=');
    if (equals < 1) {
      const fix = 'Put no spaces around "=", and quote a value that holds spaces: name="a b".';
      throw inputError("expected name=value after the host's name", place, fix);
    }
    define(vars, text.slice(0, equals), text.slice(equals + 1), { ...place, length: equals }, reading);
  }
  declareHosts(reading.table, host.text, group, host.at, { origin: 'host vars', vars });
}

function define(vars: Map<string, Definition>, name: string, text: string, at: Position, reading: Reading): void {
  if (!reading.loader.checkName(name, at)) return;
  const first = vars.get(name)?.at;
  if (first) {
    const related = [{ message: 'it is first given here', at: first }];
    throw new InputError([{ severity: 'error', message: `duplicate key "${name}"`, at, related }]);
  }
  vars.set(name, { raw: declared(pythonLiteral(text), at, reading), at });
}

const PIECE = /(\s+)|"((?:[^"\\]|\\.)*)"|'([^']*)'|\\(.)|([^\s"'\\#]+)/y;

/** Splits a line as a shell would, up to a comment. */
function words(line: string, at: Position, reading: Reading): { text: string; at: Position }[] {
  const found: { text: string; at: Position }[] = [];
  const place = (start: number, length: number): Position => ({ ...at, column: at.column + start, length });
  let word: (typeof found)[number] | undefined;
  for (let index = 0; index < line.length; index = PIECE.lastIndex) {
    if (line[index] === '#' && word) {
      const fix = 'Quote the value if "#" is part of it, or put a space before the comment.';
      reading.loader.problems.warn('"#" starts a comment here, which cuts the value short', place(index, 1), fix);
    }
    if (line[index] === '#' || (line[index] === ';' && !word)) break;
    PIECE.lastIndex = index;
    const [piece, space, double, single, escaped, plain] = PIECE.exec(line) ?? [];
    if (piece === undefined)
      throw inputError(`this ${line[index] === '\\' ? 'escape' : 'quote'} is never closed`, place(index, 1));
    if (space) word = undefined;
    else {
      if (!word) {
        word = { text: '', at: place(index, piece.length) };
        found.push(word);
      }
      word.text += plain ?? single ?? escaped ?? double?.replace(/\\(["\\])/g, '$1');
    }
  }
  return found;
}
