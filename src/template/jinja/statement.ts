import { didYouMean } from '../../document/suggest.js';
import { own } from '../../document/value.js';
import type { Body, Expression, Statement, Target } from '../syntax.js';
import { parseExpression, parseFilter, parseFilters, parseItems, parseOr, parseTuple } from './expression.js';
import type { Tokens } from './tokens.js';

/** Each parser starts after its tag's first word, and stops before the `%}` of its last tag. */
const TAGS: Readonly<Record<string, (tokens: Tokens, offset: number) => Statement>> = {
  if: parseIf,
  for: parseFor,
  set: parseSet,
  with: parseWith,
  macro: parseMacro,
  call: parseCall,
  filter: parseFilterBlock,
  include: parseInclude,
  import: parseImport,
  from: parseFrom,
  block: parseBlock,
  extends: (tokens, offset) => ({ kind: 'extends', name: parseExpression(tokens), offset }),
  do: (tokens, offset) => ({ kind: 'do', value: parseTuple(tokens), offset }),
  break: (_, offset) => ({ kind: 'break', offset }),
  continue: (_, offset) => ({ kind: 'continue', offset }),
};

/** Statements up to a tag that starts with one of `closers`, or up to the end of the template. */
export function parseStatements(tokens: Tokens, closers: readonly string[] = []): Statement[] {
  const body: Statement[] = [];
  for (;;) {
    const { kind, text, offset } = tokens.next();
    if (kind === 'eof' || (kind === 'block' && closers.some((word) => tokens.sees(word)))) return body;
    if (kind === 'text') body.push({ kind, text, offset });
    else {
      body.push(kind === 'output' ? { kind, value: parseTuple(tokens), offset } : parseTag(tokens, offset, closers));
      tokens.end();
    }
  }
}

function parseTag(tokens: Tokens, offset: number, closers: readonly string[]): Statement {
  const name = tokens.name();
  const parse = own(TAGS, name);
  if (parse) return parse(tokens, offset);
  const open = closers.length > 0 ? `The open block needs "${closers.at(-1)}".` : undefined;
  throw tokens.source.error(
    `unexpected tag "${name}"`,
    offset,
    didYouMean(name, [...closers, ...Object.keys(TAGS)]) ?? open,
  );
}

/** Ends the current tag and reads the block after it. Returns the word that closed it too. */
function parseBody(tokens: Tokens, offset: number, ...closers: string[]): [Body, string] {
  tokens.skip(':');
  tokens.end();
  const body = parseStatements(tokens, closers);
  if (tokens.peek().kind === 'eof') throw tokens.source.error(`"${closers.at(-1)}" is missing`, offset);
  return [body, tokens.name()];
}

function parseIf(tokens: Tokens, offset: number): Statement {
  const condition = parseTuple(tokens);
  const [body, closer] = parseBody(tokens, offset, 'elif', 'else', 'endif');
  let otherwise: Body = [];
  if (closer === 'elif') otherwise = [parseIf(tokens, tokens.peek().offset)];
  else if (closer === 'else') [otherwise] = parseBody(tokens, offset, 'endif');
  return { kind: 'if', condition, body, otherwise, offset };
}

function parseTarget(tokens: Tokens): Target {
  const first = parseOneTarget(tokens);
  if (!tokens.sees(',')) return first;
  const targets = [first];
  while (tokens.skip(',') && !tokens.sees(')') && !tokens.sees('in')) targets.push(parseOneTarget(tokens));
  return targets;
}

function parseOneTarget(tokens: Tokens): Target {
  if (tokens.skip('(')) {
    const inner = parseTarget(tokens);
    tokens.expect(')');
    return inner;
  }
  const name = tokens.name();
  return tokens.skip('.') ? { namespace: name, attribute: tokens.name() } : name;
}

function parseFor(tokens: Tokens, offset: number): Statement {
  const target = parseTarget(tokens);
  tokens.expect('in');
  const items = parseTuple(tokens, parseOr);
  const only = tokens.skip('if') ? parseExpression(tokens) : undefined;
  const recursive = tokens.skip('recursive');
  const [body, closer] = parseBody(tokens, offset, 'else', 'endfor');
  const [otherwise] = closer === 'else' ? parseBody(tokens, offset, 'endfor') : [[]];
  return { kind: 'for', target, items, only, recursive, body, otherwise, offset };
}

function parseSet(tokens: Tokens, offset: number): Statement {
  const target = parseTarget(tokens);
  if (tokens.skip('=')) return { kind: 'set', target, value: parseTuple(tokens), offset };
  const body: Statement[] = [];
  const value = parseFilters(tokens, { kind: 'capture', body, offset });
  body.push(...parseBody(tokens, offset, 'endset')[0]);
  return { kind: 'set', target, value, offset };
}

function parseFilterBlock(tokens: Tokens, offset: number): Statement {
  const body: Statement[] = [];
  const value = parseFilters(tokens, parseFilter(tokens, { kind: 'capture', body, offset }));
  body.push(...parseBody(tokens, offset, 'endfilter')[0]);
  return { kind: 'output', value, offset };
}

function parseWith(tokens: Tokens, offset: number): Statement {
  const bindings: [Target, Expression][] = [];
  while (!tokens.atEnd) {
    if (bindings.length > 0) tokens.expect(',');
    const target = parseTarget(tokens);
    tokens.expect('=');
    bindings.push([target, parseExpression(tokens)]);
  }
  return { kind: 'with', bindings, body: parseBody(tokens, offset, 'endwith')[0], offset };
}

function parseParameter(tokens: Tokens): [string, Expression | undefined] {
  return [tokens.name(), tokens.skip('=') ? parseExpression(tokens) : undefined];
}

function parseMacro(tokens: Tokens, offset: number): Statement {
  const name = tokens.name();
  tokens.expect('(');
  const parameters = parseItems(tokens, ')', parseParameter);
  const [body] = parseBody(tokens, offset, 'endmacro');
  return { kind: 'set', target: name, value: { kind: 'macro', name, parameters, body, offset }, offset };
}

function parseCall(tokens: Tokens, offset: number): Statement {
  const parameters = tokens.skip('(') ? parseItems(tokens, ')', parseParameter) : [];
  const call = parseExpression(tokens);
  if (call.kind !== 'call') throw tokens.source.error('"call" needs a call of a macro', offset);
  const [body] = parseBody(tokens, offset, 'endcall');
  const caller: Expression = { kind: 'macro', name: 'caller', parameters, body, offset };
  const named = [...call.args.named, ['caller', caller] as const];
  return { kind: 'output', value: { ...call, args: { ...call.args, named } }, offset };
}

/** Every template sees the variables, so `with context` and `without context` change nothing. */
function skipContext(tokens: Tokens): void {
  if (!tokens.skip('with', 'context')) tokens.skip('without', 'context');
}

function parseInclude(tokens: Tokens, offset: number): Statement {
  const name = parseExpression(tokens);
  const optional = tokens.skip('ignore', 'missing');
  skipContext(tokens);
  return { kind: 'include', name, optional, offset };
}

function parseImport(tokens: Tokens, offset: number): Statement {
  const name = parseExpression(tokens);
  tokens.expect('as');
  const alias = tokens.name();
  skipContext(tokens);
  return { kind: 'import', name, alias, names: [], offset };
}

function parseFrom(tokens: Tokens, offset: number): Statement {
  const name = parseExpression(tokens);
  tokens.expect('import');
  const names: [string, string][] = [];
  do {
    const imported = tokens.name();
    names.push([imported, tokens.skip('as') ? tokens.name() : imported]);
  } while (tokens.skip(','));
  skipContext(tokens);
  return { kind: 'import', name, names, offset };
}

function parseBlock(tokens: Tokens, offset: number): Statement {
  const name = tokens.name();
  tokens.skip('scoped');
  const [body] = parseBody(tokens, offset, 'endblock');
  tokens.skip(name);
  return { kind: 'block', name, body, offset };
}
