import { Problems } from '../../document/diagnostic.js';
import { Float } from '../../document/value.js';
import { parseYaml, toValue } from '../../document/yaml.js';
import { type Data, float, isMapping, type Mapping, Special } from '../data.js';
import { Fault } from '../source.js';
import { repr } from '../text.js';
import { entriesOf } from './json.js';

// A role that moves here must not see its files change, so this writes YAML laid out as Ansible lays it out.

export interface YamlStyle {
  readonly indent: number;
  readonly width: number;
  readonly sortKeys: boolean;
  /** Brackets for every collection, for none, or (undefined) for those that hold only scalars. */
  readonly flow?: boolean;
  readonly quote?: '"' | "'";
  readonly explicitStart: boolean;
  readonly explicitEnd: boolean;
}

/** Text that YAML 1.1 would read as something else. */
const NOT_TEXT =
  /^(?:|~|null|Null|NULL|[Yy]es|YES|[Nn]o|NO|[Tt]rue|TRUE|[Ff]alse|FALSE|[Oo]n|ON|[Oo]ff|OFF|<<|=|[-+]?(?:0b[01_]+|0[0-7_]*|0x[\da-fA-F_]+|[1-9][\d_]*(?::[0-5]?\d)*|\d[\d_]*\.[\d_]*(?:[eE][-+]\d+)?|\d[\d_]*(?::[0-5]?\d)+\.[\d_]*|\.(?:inf|Inf|INF))|\.\d[\d_]*(?:[eE][-+]\d+)?|\.(?:nan|NaN|NAN)|\d{4}-\d\d-\d\d|\d{4}-\d\d?-\d\d?(?:[Tt]|[ \t]+)\d\d?:\d\d:\d\d(?:\.\d*)?(?:[ \t]*(?:Z|[-+]\d\d?(?::\d\d)?))?)$/;
const NOT_PLAIN = /^(?:---|\.\.\.|[#,[\]{}&*!|>'"%@` ]|[-?](?: |$))|:(?: |$)| #| $|\n/;
const UNPRINTABLE = /[^\n -~\xa0-\u2027\u202a-\ud7ff\ue000-\ufefe\uff00-\ufffd]/u;
const ESCAPES: Readonly<Record<string, string>> = {
  ...{ '\0': '0', '\x07': 'a', '\b': 'b', '\t': 't', '\n': 'n', '\v': 'v', '\f': 'f', '\r': 'r', '\x1b': 'e' },
  ...{ '"': '"', '\\': '\\', '\x85': 'N', '\u2028': 'L', '\u2029': 'P' },
};

function escaped(char: string): string {
  if (ESCAPES[char]) return `\\${ESCAPES[char]}`;
  if (!UNPRINTABLE.test(char)) return char;
  const code = (char.codePointAt(0) ?? 0).toString(16).toUpperCase();
  return code.length <= 2
    ? `\\x${code.padStart(2, '0')}`
    : code.length <= 4
      ? `\\u${code.padStart(4, '0')}`
      : `\\U${code.padStart(8, '0')}`;
}

function isCollection(value: Data): value is Data[] | Mapping {
  return Array.isArray(value) || isMapping(value);
}

function scalarText(value: Data): string {
  if (value === null || typeof value === 'boolean') return String(value);
  const text = repr(value instanceof Float ? float(value.value) : value);
  return value instanceof Special ? text : text.replace(/inf|nan/, '.$&').replace(/^(-?\d+)e/, '$1.0e');
}

class Writer {
  private readonly lines: string[] = [];
  private line = '';

  constructor(private readonly style: YamlStyle) {}

  document(value: Data): string {
    if (this.style.explicitStart) this.line = '---';
    this.node(value, -1, false);
    return `${[...this.lines, this.line].join('\n')}\n${this.style.explicitEnd ? '...\n' : ''}`;
  }

  private breakLine(margin: number): void {
    this.lines.push(this.line);
    this.line = ' '.repeat(margin);
  }

  /** Moves to a column: on this line if only dashes are on it so far, else on the next. */
  private moveTo(margin: number): void {
    if (this.line.length <= margin && /^(?: *-(?= |$))* *$/.test(this.line)) this.line = this.line.padEnd(margin);
    else this.breakLine(margin);
  }

  private word(text: string): void {
    this.line += /(?:^|[ [{])$/.test(this.line) ? text : ` ${text}`;
  }

  /** `outer` is the margin of the enclosing collection, and -1 at the top. */
  private node(value: Data, outer: number, inFlow: boolean, inMapping = false): void {
    const margin = Math.max(0, outer) + this.style.indent;
    if (typeof value === 'string') this.text(value, inFlow, margin);
    else if (!isCollection(value)) this.word(scalarText(value));
    else {
      const entries = Array.isArray(value)
        ? value.map((item) => [undefined, item] as const)
        : entriesOf(value, this.style.sortKeys);
      const isFlow =
        inFlow || entries.length === 0 || (this.style.flow ?? !entries.some(([, item]) => isCollection(item)));
      if (isFlow) this.flow(entries, Array.isArray(value) ? '[]' : '{}', margin);
      else this.block(entries, outer < 0 ? 0 : inMapping && Array.isArray(value) ? outer : margin);
    }
  }

  private key(name: string, inFlow: boolean): void {
    this.text(name, inFlow);
    this.line += ':';
  }

  private flow(entries: readonly (readonly [string | undefined, Data])[], brackets: string, margin: number): void {
    this.word(brackets.slice(0, 1));
    for (const [index, [name, item]] of entries.entries()) {
      if (index > 0) this.line += ',';
      if (this.line.length > this.style.width) this.breakLine(margin);
      if (name !== undefined) this.key(name, true);
      this.node(item, margin, true);
    }
    this.line += brackets.slice(1);
  }

  private block(entries: readonly (readonly [string | undefined, Data])[], margin: number): void {
    for (const [name, item] of entries) {
      this.moveTo(margin);
      if (name === undefined) this.line += '-';
      else this.key(name, false);
      this.node(item, margin, false, name !== undefined);
    }
  }

  /** Without a margin it is a key, which stays on one line. */
  private text(value: string, inFlow: boolean, margin?: number): void {
    const needsEscapes =
      UNPRINTABLE.test(value) || / \n|\n /.test(value) || (margin === undefined && value.includes('\n'));
    const needsQuotes = NOT_TEXT.test(value) || NOT_PLAIN.test(value) || (inFlow && /[,?[\]{}:]/.test(value));
    const quote = needsEscapes ? '"' : (this.style.quote ?? (needsQuotes ? "'" : ''));
    this.word(quote);
    const body = quote === '"' ? [...value].map(escaped).join('') : quote ? value.replaceAll("'", "''") : value;
    const pieces = body.split(/( +|\n+)/).filter(Boolean);
    for (const [index, piece] of pieces.entries()) {
      const mayFold =
        margin !== undefined && this.line.length > this.style.width && index > 0 && index < pieces.length - 1;
      if (piece[0] === '\n') {
        for (const _ of piece) this.breakLine(0);
        this.breakLine(margin ?? 0);
      } else if (mayFold && piece === ' ') this.breakLine(margin);
      else if (mayFold && piece[0] === ' ' && quote === '"') {
        this.breakLine(margin);
        this.line += `\\${piece.slice(1)}`;
      } else this.line += piece;
    }
    this.line += quote;
  }
}

export function toYaml(value: Data, style: YamlStyle): string {
  return new Writer(style).document(value);
}

export function fromYaml(text: string): Data[] {
  const problems = new Problems();
  const documents = parseYaml(text, 'the text', problems);
  const error = problems.all.find(({ severity }) => severity === 'error');
  if (error) throw new Fault(`the text is not YAML at its line ${error.at?.line ?? 1}: ${error.message}`);
  return documents.map(toValue);
}
