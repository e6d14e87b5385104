import { float } from '../data.js';
import { type Arguments, type Arithmetic, type Comparison, type Expression, NO_ARGUMENTS } from '../syntax.js';
import type { Tokens } from './tokens.js';

/** From the loosest binding to the tightest. */
const LEVELS: readonly (readonly Arithmetic[])[] = [['+', '-'], ['~'], ['*', '/', '//', '%'], ['**']];
const COMPARISONS: readonly Comparison[] = ['==', '!=', '<', '<=', '>', '>=', 'in'];
const CONSTANTS = new Map([
  ['true', true],
  ['True', true],
  ['false', false],
  ['False', false],
  ['none', null],
  ['None', null],
]);

/** An expression, or several with commas between them as a tuple. */
export function parseTuple(tokens: Tokens, parseItem: (tokens: Tokens) => Expression = parseExpression): Expression {
  const first = parseItem(tokens);
  if (!tokens.sees(',')) return first;
  const items = [first];
  while (tokens.skip(',') && !tokens.atEnd && !tokens.sees(')')) items.push(parseItem(tokens));
  return { kind: 'tuple', items, offset: first.offset };
}

export function parseExpression(tokens: Tokens): Expression {
  let node = parseOr(tokens);
  while (tokens.skip('if')) {
    const condition = parseOr(tokens);
    const otherwise = tokens.skip('else') ? parseExpression(tokens) : undefined;
    node = { kind: 'choice', condition, chosen: node, otherwise, offset: node.offset };
  }
  return node;
}

/** An expression without a trailing `if`, which means something else after `for`. */
export function parseOr(tokens: Tokens): Expression {
  let left = parseAnd(tokens);
  while (tokens.skip('or')) left = { kind: 'or', left, right: parseAnd(tokens), offset: left.offset };
  return left;
}

function parseAnd(tokens: Tokens): Expression {
  let left = parseNot(tokens);
  while (tokens.skip('and')) left = { kind: 'and', left, right: parseNot(tokens), offset: left.offset };
  return left;
}

function parseNot(tokens: Tokens): Expression {
  const { offset } = tokens.peek();
  if (tokens.skip('not')) return { kind: 'not', operand: parseNot(tokens), offset };
  const left = parseArithmetic(tokens, 0);
  const rest: [Comparison, Expression][] = [];
  for (;;) {
    const operator = tokens.skip('not', 'in') ? 'not in' : COMPARISONS.find((word) => tokens.skip(word));
    if (!operator) return rest.length > 0 ? { kind: 'compare', left, rest, offset } : left;
    rest.push([operator, parseArithmetic(tokens, 0)]);
  }
}

function parseArithmetic(tokens: Tokens, level: number): Expression {
  const operators = LEVELS[level];
  if (!operators) return parseFilters(tokens, parseUnary(tokens));
  let left = parseArithmetic(tokens, level + 1);
  for (;;) {
    const { offset } = tokens.peek();
    const operator = operators.find((word) => tokens.sees(word));
    if (!operator) return left;
    tokens.next();
    left = { kind: 'arithmetic', operator, left, right: parseArithmetic(tokens, level + 1), offset };
  }
}

function parseUnary(tokens: Tokens): Expression {
  const { offset } = tokens.peek();
  if (tokens.skip('-')) return { kind: 'negative', operand: parseUnary(tokens), offset };
  if (tokens.skip('+')) return { kind: 'positive', operand: parseUnary(tokens), offset };
  let node = parsePrimary(tokens);
  for (;;) {
    if (tokens.skip('.')) node = parseAttribute(tokens, node);
    else if (tokens.skip('[')) node = parseSubscript(tokens, node);
    else if (tokens.sees('(')) node = { kind: 'call', target: node, args: parseArguments(tokens), offset };
    else return node;
  }
}

function parseAttribute(tokens: Tokens, target: Expression): Expression {
  const { offset } = target;
  if (tokens.peek().kind === 'integer') return { kind: 'item', target, key: parsePrimary(tokens), offset };
  return { kind: 'attribute', target, name: tokens.name(), offset };
}

function parseSubscript(tokens: Tokens, target: Expression): Expression {
  const bounds: (Expression | undefined)[] = [];
  do bounds.push(tokens.sees(':') || tokens.sees(']') ? undefined : parseExpression(tokens));
  while (bounds.length < 3 && tokens.skip(':'));
  const [key] = bounds;
  if (bounds.length === 1 && !key) throw tokens.unexpected('a key or an index');
  tokens.expect(']');
  const { offset } = target;
  return bounds.length === 1 && key ? { kind: 'item', target, key, offset } : { kind: 'slice', target, bounds, offset };
}

export function parseFilters(tokens: Tokens, input: Expression): Expression {
  let node = input;
  for (;;) {
    if (tokens.skip('|')) node = parseFilter(tokens, node);
    else if (tokens.skip('is')) node = parseTest(tokens, node);
    else if (tokens.sees('(')) node = { kind: 'call', target: node, args: parseArguments(tokens), offset: node.offset };
    else return node;
  }
}

export function parseFilter(tokens: Tokens, input: Expression): Expression {
  const { offset } = tokens.peek();
  const name = parseDottedName(tokens);
  const args = tokens.sees('(') ? parseArguments(tokens) : NO_ARGUMENTS;
  return { kind: 'filter', name, args: { ...args, positional: [input, ...args.positional] }, offset };
}

function parseTest(tokens: Tokens, input: Expression): Expression {
  const negated = tokens.skip('not');
  const { offset } = tokens.peek();
  const name = parseDottedName(tokens);
  let args = NO_ARGUMENTS;
  if (tokens.sees('(')) args = parseArguments(tokens);
  else if (startsBareArgument(tokens)) args = { positional: [parseUnary(tokens)], named: [] };
  const test: Expression = { kind: 'test', name, args: { ...args, positional: [input, ...args.positional] }, offset };
  return negated ? { kind: 'not', operand: test, offset } : test;
}

/** A test may take one argument without brackets: `x is divisibleby 3`. */
function startsBareArgument(tokens: Tokens): boolean {
  const { kind, text } = tokens.peek();
  if (kind === 'name') return !['else', 'or', 'and', 'if', 'is', 'recursive'].includes(text);
  return kind === 'string' || kind === 'integer' || kind === 'float' || tokens.sees('[') || tokens.sees('{');
}

function parseDottedName(tokens: Tokens): string {
  let name = tokens.name();
  while (tokens.skip('.')) name += `.${tokens.name()}`;
  return name;
}

/** Items with commas between them, and perhaps one after, up to a closing bracket. */
export function parseItems<T>(tokens: Tokens, closer: string, parseItem: (tokens: Tokens) => T): T[] {
  const items: T[] = [];
  while (!tokens.sees(closer)) {
    items.push(parseItem(tokens));
    if (!tokens.skip(',')) break;
  }
  tokens.expect(closer);
  return items;
}

function parseArguments(tokens: Tokens): Arguments {
  const positional: Expression[] = [];
  const named: [string, Expression][] = [];
  let spread: Expression | undefined;
  let spreadNamed: Expression | undefined;
  tokens.expect('(');
  parseItems(tokens, ')', () => {
    if (!spreadNamed && tokens.skip('**')) spreadNamed = parseExpression(tokens);
    else if (!spread && tokens.skip('*')) spread = parseExpression(tokens);
    else if (tokens.sees('=', 1)) {
      const name = tokens.name();
      tokens.next();
      named.push([name, parseExpression(tokens)]);
    } else if (named.length > 0 || spread || spreadNamed) throw tokens.unexpected('a named argument');
    else positional.push(parseExpression(tokens));
  });
  return { positional, named, spread, spreadNamed };
}

function parseEntry(tokens: Tokens): [Expression, Expression] {
  const key = parseExpression(tokens);
  tokens.expect(':');
  return [key, parseExpression(tokens)];
}

function parsePrimary(tokens: Tokens): Expression {
  const { kind, text, offset } = tokens.peek();
  if (kind === 'name') {
    const value = CONSTANTS.get(tokens.name());
    return value === undefined ? { kind: 'name', name: text, offset } : { kind: 'literal', value, offset };
  }
  if (kind === 'integer' || kind === 'float') {
    const value = Number(tokens.next().text.replaceAll('_', ''));
    return { kind: 'literal', value: kind === 'float' ? float(value) : value, offset };
  }
  if (kind === 'string') {
    let value = '';
    while (tokens.peek().kind === 'string') value += tokens.next().text;
    return { kind: 'literal', value, offset };
  }
  if (tokens.skip('[')) return { kind: 'list', items: parseItems(tokens, ']', parseExpression), offset };
  if (tokens.skip('{')) return { kind: 'dict', entries: parseItems(tokens, '}', parseEntry), offset };
  if (tokens.skip('(', ')')) return { kind: 'tuple', items: [], offset };
  if (!tokens.skip('(')) throw tokens.unexpected('a value');
  const inner = parseTuple(tokens);
  tokens.expect(')');
  return inner;
}
