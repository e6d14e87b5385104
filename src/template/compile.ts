import { existsSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { inputError, type Position } from '../document/diagnostic.js';
import { OMIT, type Value } from '../document/value.js';
import { plain, Special, storedCount, truthy, withoutUndefined } from './data.js';
import { compileNode } from './evaluate.js';
import { withFileVariables } from './file-variables.js';
import { Frame, Output, type Program, placed, Run, type Unit } from './frame.js';
import { JINJA_TAG, jinjaRemains, parseHandlebars } from './handlebars.js';
import { parseCondition } from './jinja/condition.js';
import type { JinjaOptions } from './jinja/lexer.js';
import { parseJinja } from './jinja/parse.js';
import { callLookup } from './lookups/index.js';
import { namesRead, readsOf } from './reads.js';
import { asReleaseReads } from './release.js';
import { compileBody } from './render.js';
import { candidates } from './search.js';
import { Fault, Source } from './source.js';
import type { Body } from './syntax.js';
import type { Dialect, Scope, Template, UnknownName } from './template.js';
import { handlebarsText, jinjaText } from './text.js';

export { FILE_VARIABLE_NAMES } from './file-variables.js';
export { lookupNames } from './lookups/index.js';
export { UndefinedError } from './source.js';

export interface TemplateOptions extends JinjaOptions {
  /** The source is the whole of the file `at.file`, and not a YAML value. */
  readonly file?: boolean;
}

/** A variable that a template reads, with the constant keys after it. */
export interface VariablePath {
  /** `result.stdout` is `['result', 'stdout']`. */
  readonly path: readonly string[];
  readonly at: Position;
  /** The template copes if it is undefined at this place. */
  readonly optional: boolean;
}

interface Parsed {
  readonly body: Body;
  /** Jinja drops a final newline, and Ansible puts it back on a result that is text. */
  readonly newline?: string;
}

class Compiled implements Template, Program {
  readonly unit: Unit;
  readonly step: Program['step'];
  readonly body: Body;
  private readonly newline?: string;
  /** In Handlebars only a lone expression keeps its type: a block always gives text. */
  private readonly isText: boolean;
  /** A Jinja value with text or tags in it, whose result older releases of Ansible read once more. */
  private readonly isComposed: boolean;
  readonly doubt?: string;
  private names?: ReadonlySet<string>;

  constructor(
    readonly source: string,
    readonly at: Position,
    dialect: Dialect,
    options: TemplateOptions,
    parse: (source: Source) => Parsed,
  ) {
    this.unit = {
      source: new Source(source, at, options.file === true),
      print: dialect === 'jinja' ? jinjaText : handlebarsText,

      blocks: new Map(),
      load: (name, run) => loadIncluded(name, run, at, options),
      compileBody: (body) => compileBody(body, this.unit),
      compileExpression: (node) => compileNode(node, this.unit),
      mutates: false,
      unknown: [],
    };
    try {
      const { body, newline } = parse(this.unit.source);
      this.body = body;
      this.newline = source.endsWith('\n') ? newline : undefined;
      this.step = compileBody(this.body, this.unit);
    } catch (error) {
      throw placed(error, this.unit.source, 0);
    }
    if (dialect === 'handlebars' && !dialectOfFile(at.file)) this.doubt = jinjaRemains(this.unit.source);
    const isLone = this.body.length === 1 && this.body[0]?.kind === 'output';
    this.isText = dialect === 'handlebars' && !isLone;
    this.isComposed = dialect === 'jinja' && !isLone && !options.file;
  }

  get unknown(): readonly UnknownName[] {
    return this.unit.unknown;
  }

  get reads(): ReadonlySet<string> {
    this.names ??= namesRead(this.body);
    return this.names;
  }

  evaluate(scope: Scope): Value {
    const value = this.output(scope);
    return this.isComposed && (value === null || typeof value === 'string') ? asReleaseReads(value) : value;
  }

  private output(scope: Scope): Value {
    const { source } = this.unit;
    const run = new Run(source.isFile ? withFileVariables(scope, this.at.file) : scope, source);
    if (this.doubt && !scope.speculative) scope.warn?.(this.doubt);
    if (this.unit.mutates) run.copies = new Map();
    const output = new Output(this.unit.print);
    const before = storedCount();
    try {
      this.step(new Frame(run), output);
      const { value } = output;
      if (typeof value === 'string' && value.length > OMIT.length && value.includes(OMIT)) {
        throw new Fault('omit has become part of a text', 'It can only stand for a whole argument, item or entry.');
      }
      if (typeof value === 'string')
        return this.newline && value !== OMIT ? restoreNewlines(value, this.source, this.newline) : value;
      if (this.isText) return this.unit.print(value);
      // A changed list may hold itself, which the walk turns into an error.
      return value instanceof Special || run.copies || storedCount() !== before
        ? plain(scope.dropsUndefined ? withoutUndefined(value) : value)
        : (value as Value);
    } catch (error) {
      throw placed(error, source, this.body[0]?.offset ?? 0);
    }
  }

  render(scope: Scope): string {
    const value = this.output(scope);
    try {
      return value === OMIT ? '' : this.unit.print(value);
    } catch (error) {
      throw placed(error, this.unit.source, 0);
    }
  }
}

function finalNewlines(text: string): number {
  let count = 0;
  while (text[text.length - 1 - count] === '\n') count++;
  return count;
}

function restoreNewlines(text: string, source: string, newline: string): string {
  return text + newline.repeat(Math.max(0, finalNewlines(source) - finalNewlines(text)));
}

function loadIncluded(name: string, run: Run, from: Position, options: TemplateOptions): Program | undefined {
  const beside = [run.source.at.file, from.file].map((file) => resolve(dirname(file), name));
  const path = [...candidates(run.scope.searchPath, 'templates', name), ...beside].find((file) => existsSync(file));
  if (!path) return undefined;
  return compile(run.scope.readFile(path), 'jinja', { file: path, line: 1, column: 1 }, { ...options, file: true });
}

/** The latest templates at each place. A place holds one text but for rare cases, so the cache cannot grow far. */
const cache = new Map<string, Compiled[]>();

function cached(key: string, source: string, at: Position, make: () => Compiled): Compiled {
  const place = `${key}:${at.line}:${at.column}:${at.file}`;
  const known = cache.get(place) ?? [];
  const found = known.find((template) => template.source === source);
  if (found) return found;
  const template = make();
  cache.set(place, [template, ...known.slice(0, 15)]);
  return template;
}

function compile(text: string, dialect: Dialect, at: Position, options?: TemplateOptions): Compiled {
  const parse = (source: Source): Parsed =>
    dialect === 'jinja' ? parseJinja(source, options ?? {}) : { body: parseHandlebars(source) };
  const key = options ? dialect + JSON.stringify(options) : dialect;
  return cached(key, text, at, () => new Compiled(text, at, dialect, options ?? {}, parse));
}

/** Whether text needs compiling at all. A Jinja tag counts in Handlebars too, so that it is reported. */
export function isTemplate(text: string, dialect: Dialect): boolean {
  if (dialect === 'jinja') return /\{[{%#]/.test(text) || text.startsWith('#jinja2:');
  return text.includes('{{') || JINJA_TAG.test(text);
}

/** The dialect that a template file's extension declares, if it declares one. */
export function dialectOfFile(path: string): Dialect | undefined {
  return path.endsWith('.hbs') ? 'handlebars' : path.endsWith('.j2') ? 'jinja' : undefined;
}

/** Compiles text with `{{ }}` in it. Bad syntax is thrown here, as InputError. */
export function compileTemplate(source: string, dialect: Dialect, at: Position, options?: TemplateOptions): Template {
  return compile(source, dialect, at, options);
}

const STARTS_WITH_TAG = /^\s*\{%/;

/**
 * Compiles a bare expression, as `when` takes. Older roles' `{{ }}` around it, or around parts of it, is accepted, and
 * so is a whole template that starts with `{% %}`.
 */
export function compileExpression(text: string, at: Position): Template {
  if (text.trim() === '') throw inputError('the expression is empty', at);
  if (STARTS_WITH_TAG.test(text)) return compile(text, 'jinja', at);
  const parse = (source: Source): Parsed => {
    source.tags.push([0, text.length]);
    return { body: [{ kind: 'output', value: parseCondition(source), offset: 0 }] };
  };
  return cached('expression', text, at, () => new Compiled(text, at, 'jinja', {}, parse));
}

/** Any value counts by its truth, as older roles expect, but for text that spells a boolean or may be an expression. */
export function evaluateCondition(expression: Template, scope: Scope): boolean {
  return holds(expression.evaluate(scope), expression);
}

/** As `evaluateCondition`, but a list in `{{ }}` is a list of conditions, as `that` of `assert` takes it. */
export function evaluateConditions(expression: Template, scope: Scope): boolean {
  const value = expression.evaluate(scope);
  const isList = Array.isArray(value) && value.length > 0 && isInBraces(expression);
  return (isList ? value : [value]).every((each) => holds(each, expression));
}

function isInBraces({ source }: Template): boolean {
  return /^\s*\{\{.*\}\}\s*$/s.test(source) || STARTS_WITH_TAG.test(source);
}

function holds(value: Value, expression: Template): boolean {
  if (typeof value !== 'string' || value === '') return truthy(value);
  const source = expression.source.trim();
  const fail = (what: string, fix: string): never => {
    throw inputError(`the condition \`${source}\` gives ${what}`, expression.at, fix);
  };
  if (isInBraces(expression)) {
    // Ansible would evaluate this text as a second expression. It may come from a host, so only constants are read.
    if (/^\s*(?:true|false)\s*$/i.test(value)) return /true/i.test(value);
    return fail('text, which is never evaluated again', 'Write the condition without {{ }}.');
  }
  const saysNo = /^\s*(?:false|no|off)\s*$/i.test(value);
  return !saysNo || fail(`the text "${value.trim()}", and any text would count as true`, 'Add "| bool".');
}

/** Runs a lookup for a `with_NAME` loop. */
export function runLookup(name: string, terms: Value[], scope: Scope, at: Position, dialect?: Dialect): Value[] {
  try {
    return plain(callLookup(name, terms, {}, scope, dialect === 'jinja' ? dialect : undefined)) as Value[];
  } catch (error) {
    throw placed(error, new Source(`with_${name}`, at, false), 0);
  }
}

/** Every place where a template or expression reads a variable, in written order. */
export function variablePaths(template: Template): VariablePath[] {
  if (!(template instanceof Compiled))
    return [...template.reads].map((name) => ({ path: [name], at: template.at, optional: false }));
  const { source } = template.unit;
  return readsOf(template.body).map(({ path, offset, optional }) => ({ path, at: source.position(offset), optional }));
}

/** Compiles the text of a whole file. `dialect` is for one whose extension declares none. */
export function compileFile(file: string, text: string, dialect: Dialect, options?: JinjaOptions): Template {
  return compile(text, dialectOfFile(file) ?? dialect, { file, line: 1, column: 1 }, { file: true, ...options });
}
