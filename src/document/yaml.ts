import {
  type Alias,
  Composer,
  type CST,
  isAlias,
  isMap,
  isPair,
  isScalar,
  Lexer,
  LineCounter,
  type ParsedNode,
  Parser,
  type Scalar,
  type YAMLMap,
  type YAMLSeq,
} from 'yaml';
import { decode } from './bytes.js';
import { InputError, inputError, type Position, Problems } from './diagnostic.js';
import type { Entry, ListNode, MapNode, Node, ScalarNode } from './node.js';
import { float, plainScalar } from './scalar.js';
import { didYouMean } from './suggest.js';
import { type Dict, put, type Value } from './value.js';
import { explainSyntaxError, FALSE_SPACE, QUOTE_TEMPLATE } from './yaml-errors.js';
import { lexemesLike, withLooseQuotesJoined } from './yaml-quotes.js';

/** The parser needs about a hundred times a file's size in memory. */
const MAX_CHARACTERS = 16 * 2 ** 20;
const MAX_DEPTH = 100;
/** How many values aliases may add to one document. A long text counts as several. */
const MAX_ALIASED = 2_000_000;
const CHARACTERS_PER_VALUE = 128;
const CORE = 'tag:yaml.org,2002:';

// Scalars, merge keys and duplicates are handled here: the library's YAML 1.1 is not quite Ansible's, and its
// duplicate check is quadratic.
const OPTIONS = { schema: 'failsafe', uniqueKeys: false, merge: false, resolveKnownTags: false } as const;

/** What a key that is given twice is. Unless it is an error, the later one counts. */
export type Duplicates = 'error' | 'warn' | 'ignore';

/** One node per document that is not empty. If the text is broken, `problems` says why and there are none. */
export function parseYaml(text: string, file: string, problems: Problems, duplicates: Duplicates = 'error'): Node[] {
  return problems.attempt(() => withoutEnvironment(() => parseLeniently(text, file, problems, duplicates))) ?? [];
}

/** A quote that was left open looks like a loosely indented string, so the strict reading explains any error. */
function parseLeniently(text: string, file: string, problems: Problems, duplicates: Duplicates): Node[] {
  if (text.length > MAX_CHARACTERS)
    throw inputError(`${file} is over the limit of 16 MiB for YAML`, undefined, 'Split it.');
  try {
    return parse(text, new Lexer().lex(text), file, problems, duplicates);
  } catch (error) {
    const joined = error instanceof OpenQuote ? withLooseQuotesJoined(text) : text;
    if (joined === text) throw error;
    const { value } = problems.apart(() => parse(text, lexemesLike(text, joined), file, new Problems(), duplicates));
    if (!value) throw error;
    return parse(text, lexemesLike(text, joined), file, problems, duplicates);
  }
}

class OpenQuote extends InputError {}

function parse(
  text: string,
  lexemes: Iterable<string>,
  file: string,
  problems: Problems,
  duplicates: Duplicates,
): Node[] {
  const lines = new LineCounter();
  const locate = (start: number, end: number = start + 1): Position => {
    const { line, col } = lines.linePos(start);
    return { file, line, column: col, length: Math.max(1, end - start) };
  };
  const nodes: Node[] = [];
  // Composing starts only once the parser has finished a document, so the lines are known by then.
  for (const document of new Composer(OPTIONS).compose(tokens(lexemes, lines, locate))) {
    const [error] = document.errors;
    if (error) {
      const explained = explainSyntaxError(error, text, locate);
      const isOpen = document.errors.some(({ message }) => /^Missing closing .quote/.test(message));
      throw isOpen ? new OpenQuote(explained.diagnostics) : explained;
    }
    if (!document.contents) continue;
    const node = new Converter(locate, problems, isJson(text), duplicates).convert(document.contents, 0);
    if (node.kind !== 'scalar' || node.value !== null || node.text !== '') nodes.push(node);
  }
  return nodes;
}

/**
 * The library looks up LOG_TOKENS and LOG_STREAM for every token. That is a tenth of the parsing time, and if either
 * happens to be set it prints all that it reads, decrypted vaults included.
 */
function withoutEnvironment<T>(step: () => T): T {
  const { env } = process;
  process.env = {};
  try {
    return step();
  } finally {
    process.env = env;
  }
}

function* tokens(
  lexemes: Iterable<string>,
  lines: LineCounter,
  locate: (offset: number) => Position,
): Generator<CST.Token> {
  const parser = new Parser(lines.addNewLine);
  lines.addNewLine(0);
  for (const lexeme of lexemes) {
    yield* parser.next(lexeme);
    if (parser.stack.length > MAX_DEPTH + 2) throw tooDeep(locate(parser.offset - 1));
  }
  yield* parser.end();
}

function isJson(text: string): boolean {
  if (!/^\s*[[{]/.test(text)) return false;
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}

function tooDeep(at: Position): Error {
  return inputError(`this is nested more than ${MAX_DEPTH} levels deep`, at);
}

interface Anchor {
  /** Undefined while its own content is being read. */
  node?: Node;
  size: number;
  height: number;
}

/** Turns one document into nodes. An alias shares its anchor's node, and is charged as if it were a copy. */
class Converter {
  private readonly anchors = new Map<string, Anchor>();
  private size = 0;
  private aliased = 0;
  private deepest = 0;

  constructor(
    private readonly locate: (start: number, end?: number) => Position,
    private readonly problems: Problems,
    private readonly json: boolean,
    private readonly duplicates: Duplicates,
  ) {}

  convert(source: ParsedNode, depth: number): Node {
    if (isAlias(source)) return this.alias(source, depth);
    if (!source.anchor) return this.content(source, depth);
    const anchor: Anchor = { size: 0, height: 0 };
    const { size, deepest } = this;
    this.anchors.set(source.anchor, anchor);
    this.deepest = depth;
    anchor.node = this.content(source, depth);
    anchor.size = this.size - size;
    anchor.height = this.deepest - depth;
    this.deepest = Math.max(deepest, this.deepest);
    return anchor.node;
  }

  private content(source: Exclude<ParsedNode, Alias.Parsed>, depth: number): Node {
    this.size += 1 + (isScalar(source) ? Math.floor(source.source.length / CHARACTERS_PER_VALUE) : 0);
    if (depth > this.deepest) this.deepest = depth;
    if (isScalar(source)) return this.scalar(source);
    const node = isMap(source) ? this.map(source, depth) : this.list(source, depth);
    if (source.tag === '!unsafe') return unsafe(node);
    if (source.tag && source.tag !== `${CORE}map` && source.tag !== `${CORE}seq`) this.badTag(node.at);
    return node;
  }

  private alias({ source: name, range }: Alias.Parsed, depth: number): Node {
    const at = this.locate(range[0], range[1]);
    const anchor = this.anchors.get(name);
    if (!anchor) {
      // Neither this nor a tag's message quotes the text, which may be a password in a vault.
      const fix = didYouMean(name, this.anchors.keys()) ?? 'Put text that starts with "*" in quotes.';
      throw inputError('there is no anchor for this alias before it', at, fix);
    }
    if (!anchor.node) throw inputError(`the alias "*${name}" is inside its own anchor`, at);
    this.size += anchor.size;
    this.aliased += anchor.size;
    if (this.aliased > MAX_ALIASED) {
      const fix = 'Declare the shared value once as a variable, and refer to that.';
      throw inputError(
        `aliases expand this file to more than ${MAX_ALIASED.toLocaleString('en')} values, or 256 MB of text`,
        at,
        fix,
      );
    }
    this.deepest = Math.max(this.deepest, depth + anchor.height);
    if (this.deepest > MAX_DEPTH) throw tooDeep(at);
    return anchor.node;
  }

  private scalar({ source: text, type, tag, range }: Scalar.Parsed): ScalarNode {
    const at = this.locate(range[0], range[1]);
    // YAML 1.1 reads 1e-07 as text. JSON, and so Ansible in a JSON file, reads it as a number.
    if (this.json && type === 'PLAIN' && /\de/i.test(text))
      return { kind: 'scalar', value: float(Number(text), text), text, at };
    if (!tag) return { kind: 'scalar', value: type === 'PLAIN' ? plainScalar(text) : text, text, at };
    if (tag === '!unsafe') return { kind: 'scalar', value: text, text, tag: 'unsafe', at };
    if (tag === '!vault' || tag === '!vault-encrypted') return { kind: 'scalar', value: text, text, tag: 'vault', at };
    if (tag === `${CORE}binary`)
      return { kind: 'scalar', value: decode(Buffer.from(text, 'base64')), text, tag: 'unsafe', at };
    const value = taggedScalar(tag.replace(CORE, ''), text);
    if (value === undefined) this.badTag(at);
    return { kind: 'scalar', value: value ?? null, text, at };
  }

  private badTag(at: Position): void {
    const fix = 'Put text that starts with "!" in quotes. The tags for Ansible are !vault and !unsafe.';
    this.problems.error('the tag of this value is unknown or does not fit it', at, fix);
  }

  private list(source: YAMLSeq.Parsed, depth: number): ListNode {
    const items = source.items.map((item) => this.convert(item, depth + 1));
    return { kind: 'list', items, at: this.locate(source.range[0]) };
  }

  private map(source: YAMLMap.Parsed, depth: number): MapNode {
    const entries = new Map<string, Entry>();
    const merged: MapNode[] = [];
    for (const pair of source.items.filter(isPair)) {
      const key = this.convert(pair.key, depth + 1);
      if (key.kind !== 'scalar') {
        const at = this.locate(source.range[0], source.range[1]);
        if (source.flow && key.kind === 'map') this.problems.error(QUOTE_TEMPLATE.message, at, QUOTE_TEMPLATE.fix);
        else this.problems.error(`a key must be text, not a ${key.kind === 'map' ? 'mapping' : 'list'}`, key.at);
        continue;
      }
      const value: Node = pair.value
        ? this.convert(pair.value, depth + 1)
        : { kind: 'scalar', value: null, text: '', at: key.at };
      const first = entries.get(key.text);
      if (
        value.kind === 'scalar' &&
        isScalar(pair.value) &&
        pair.value.type === 'PLAIN' &&
        FALSE_SPACE.edge.test(value.text)
      ) {
        this.problems.warn(FALSE_SPACE.message, value.at, FALSE_SPACE.fix);
      }
      // Indented with these, a key lands on the wrong level without a syntax error.
      if (FALSE_SPACE.pattern.test(key.text)) this.problems.error(FALSE_SPACE.message, key.at, FALSE_SPACE.fix);
      if (key.text === '<<' && isScalar(pair.key) && pair.key.type === 'PLAIN') merged.push(...this.mergeable(value));
      else if (!first || this.duplicates === 'ignore') entries.set(key.text, { keyAt: key.at, value });
      else {
        if (this.duplicates === 'warn') entries.set(key.text, { keyAt: key.at, value });
        this.problems.add({
          severity: this.duplicates === 'warn' ? 'warning' : 'error',
          message: `duplicate key "${key.text}"`,
          at: key.at,
          fix: 'Keep one of the two: the later would hide the earlier.',
          related: [{ message: 'it is first given here', at: first.keyAt }],
        });
      }
    }
    const at = (!source.flow && entries.values().next().value?.keyAt) || this.locate(source.range[0]);
    if (merged.length === 0) return { kind: 'map', entries, at };
    return { kind: 'map', entries: new Map([...merged.flatMap((map) => [...map.entries]), ...entries]), at };
  }

  /** The mappings that a merge key names, lowest first. */
  private mergeable(value: Node): MapNode[] {
    const items = value.kind === 'list' ? value.items : [value];
    const maps = items.filter((item) => item.kind === 'map');
    if (maps.length < items.length) this.problems.error('"<<" merges a mapping or a list of mappings', value.at);
    return maps.reverse();
  }
}

function taggedScalar(tag: string, text: string): ScalarNode['value'] | undefined {
  if (['!', 'str', 'timestamp', 'python/unicode'].includes(tag)) return text;
  if (tag === 'null') return null;
  if (tag === 'float') return text.trim() && !Number.isNaN(Number(text)) ? float(Number(text), text) : undefined;
  const value = plainScalar(text);
  return (tag === 'int' && Number.isInteger(value)) || (tag === 'bool' && typeof value === 'boolean')
    ? value
    : undefined;
}

function unsafe(node: Node): Node {
  if (node.kind === 'scalar') return { ...node, tag: node.tag ?? 'unsafe' };
  if (node.kind === 'list') return { ...node, items: node.items.map(unsafe) };
  const entries = [...node.entries].map(([key, entry]) => [key, { ...entry, value: unsafe(entry.value) }] as const);
  return { ...node, entries: new Map(entries) };
}

/** A node as plain data. Templates and vault text stay as they are written. */
export function toValue(node: Node): Value {
  if (node.kind === 'scalar') return node.value;
  if (node.kind === 'list') return node.items.map(toValue);
  const dict: Dict = {};
  for (const [key, entry] of node.entries) put(dict, key, toValue(entry.value));
  return dict;
}
