import { codec, decode, encode } from '../../document/bytes.js';
import { onFirstUse } from '../../document/packages.js';
import { readBytes } from '../../document/read.js';
import { any, type Builtins, builtin, flag, oneOf, optional, or, rest, string, text } from '../builtin.js';
import type { Data } from '../data.js';
import { toBoolean } from '../filters/convert.js';
import { pythonRegex } from '../regex.js';
import { Fault } from '../source.js';
import { splitLines } from '../strings.js';
import type { Scope } from '../template.js';
import { str } from '../text.js';
import { requireFile } from './controller.js';
import { splitSettings } from './settings.js';

// The lookups that pick one value out of an INI or CSV file on the controller.

const MAX_INTERPOLATION_DEPTH = 10;

/** A key that stands alone has null. */
type Section = Map<string, string | null>;
type Sections = Map<string, Section>;

interface IniRules {
  readonly keepsCase: boolean;
  /** Refuses a key that comes twice, as Ansible does. */
  readonly uniqueKeys: boolean;
  readonly needsValues: boolean;
}

function parseIni(content: string, { keepsCase, uniqueKeys, needsValues }: IniRules): Sections {
  const sections: Sections = new Map();
  let section: Section = new Map();
  let last: string | undefined;
  for (const line of splitLines(content).filter((each) => !/^\s*(?:[#;]|$)/.test(each))) {
    const heading = /^\[(.+)\]/.exec(line)?.[1];
    const [, key = line.trim(), value] = /^\s*(.*?)\s*[=:]\s*(.*?)\s*$/.exec(line) ?? [];
    if (heading) {
      section = sections.get(heading) ?? new Map();
      sections.set(heading, section);
      last = undefined;
    } else if (last !== undefined && /^\s/.test(line)) section.set(last, `${section.get(last) ?? ''}\n${line.trim()}`);
    else {
      last = keepsCase ? key : key.toLowerCase();
      if (uniqueKeys && section.has(last)) throw new Fault(`the file has the key "${last}" twice in one section`);
      if (needsValues && value === undefined)
        throw new Fault('the file has a key without a value', 'Pass allow_no_value=true if that is meant.');
      section.set(last, value ?? null);
    }
  }
  return sections;
}

/** Fills in `%(key)s` from the same section, and reads `%%` as one. */
function interpolated(value: string, values: Section, depth = 0): string {
  return value.replace(/%(?:%|\(([^)]+)\)s)?/g, (whole, key?: string) => {
    if (whole === '%%') return '%';
    const inner = key === undefined ? undefined : (values.get(key) ?? values.get(key.toLowerCase()));
    if (typeof inner !== 'string' || depth >= MAX_INTERPOLATION_DEPTH)
      throw new Fault(
        `cannot fill in "${whole}" in a value`,
        'Write %% for a percent sign, or pass interpolation=false.',
      );
    return interpolated(inner, values, depth + 1);
  });
}

function readTable(scope: Scope, name: string, encoding: string | undefined): string {
  const file = requireFile(scope, 'files', name);
  if (encoding === undefined || /^utf-?8$/i.test(encoding)) return scope.readFile(file);
  const bytes = readBytes(file);
  try {
    return codec(encoding).decode(bytes);
  } catch (error) {
    throw new Fault(`cannot read ${file} as ${encoding}: ${(error as Error).message}`);
  }
}

const csv = onFirstUse<typeof import('csv-parse/sync')>('csv-parse/sync');

function parseCsv(content: string, delimiter: string): string[][] {
  const lenient = { relaxQuotes: true, relaxColumnCount: true, recordDelimiter: ['\r\n', '\n'] };
  try {
    // Read as single bytes, so that those which are not UTF-8 come through.
    const rows = csv().parse(encode(content.replace(/^\ufeff/, '')), {
      ...lenient,
      encoding: 'latin1',
      delimiter: encode(delimiter),
    });
    return rows.map((cells) => cells.map((cell) => decode(Buffer.from(cell, 'latin1'))));
  } catch (error) {
    throw error instanceof csv().CsvError ? new Fault(`the file is not CSV: ${error.message}`) : error;
  }
}

const setting = optional(text);
const INI = {
  type: setting,
  section: setting,
  file: setting,
  re: optional(flag),
  default: setting,
  case_sensitive: optional(flag),
  encoding: setting,
  allow_no_value: optional(flag),
  allow_none: optional(flag),
  interpolation: optional(flag),
};
const CSV = {
  file: setting,
  delimiter: setting,
  col: setting,
  keycol: setting,
  encoding: setting,
  default: optional(any),
};

function withSettings<Given extends object>(term: Data, given: Given, known: object): [key: string, settings: Given] {
  const [key, written] = splitSettings(string.read(term), Object.keys(known));
  return [key, { ...given, ...written }];
}

function atLeastOne(terms: Data[]): Data[] {
  if (terms.length === 0) throw new Fault('csvfile needs a key to look for');
  return terms;
}

export const TABLE_LOOKUPS: Builtins = {
  ini: builtin(
    { terms: rest, ...INI, templating: or(oneOf('jinja', 'handlebars'), 'handlebars') },
    ({ terms, templating, ...given }, scope) =>
      terms.flatMap((term) => {
        const [key, settings] = withSettings(term, given, INI);
        const content = readTable(scope, settings.file ?? 'ansible.ini', settings.encoding);
        const name = settings.type === 'properties' ? 'properties' : (settings.section ?? 'global');
        const keepsCase = toBoolean(settings.case_sensitive ?? false) === true;
        const asAnsible = templating === 'jinja';
        const needsValues = asAnsible && !toBoolean(settings.allow_no_value ?? settings.allow_none ?? false);
        const rules = { keepsCase, uniqueKeys: asAnsible, needsValues };
        const sections = parseIni(settings.type === 'properties' ? `[${name}]\n${content}` : content, rules);
        const section = sections.get(name);
        if (!section) throw new Fault(`the file has no section "${name}"`);
        const values = new Map([...(sections.get('DEFAULT') ?? []), ...section]);
        const read = (value: string | null): string[] => {
          if (value === null) return asAnsible ? [] : [''];
          return [toBoolean(settings.interpolation ?? asAnsible) ? interpolated(value, values) : value];
        };
        if (!toBoolean(settings.re ?? false)) {
          const value = values.get(keepsCase ? key : key.toLowerCase());
          return value === undefined ? (settings.default ?? '') : read(value);
        }
        return [...values]
          .filter(([known]) => known.search(pythonRegex(key, {}, 'match')) >= 0)
          .flatMap(([, value]) => read(value));
      }),
  ),
  csvfile: builtin({ terms: rest, ...CSV }, ({ terms, ...given }, scope) =>
    atLeastOne(terms).flatMap((term) => {
      const [key, { file = 'ansible.csv', delimiter = 'TAB', col = '1', keycol = '0', encoding, default: fallback }] =
        withSettings(term, given, CSV);
      const unreadable = [col, keycol].find((number) => !/^\s*-?\d+\s*$/.test(number));
      if (unreadable !== undefined) throw new Fault(`the column "${unreadable}" is not a whole number`);
      const rows = parseCsv(readTable(scope, file, encoding), delimiter === 'TAB' ? '\t' : delimiter);
      const row = rows.find((cells) => cells[Number(keycol)] === key);
      const cell = row
        ? row.at(Number(col))
        : Array.isArray(fallback)
          ? fallback
          : fallback === undefined
            ? []
            : str(fallback);
      if (cell === undefined) throw new Fault(`the row "${key}" has no column ${col}`);
      return cell;
    }),
  ),
};
