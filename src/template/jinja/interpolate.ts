import { Source } from '../source.js';
import { lexExpression, type Token } from './lexer.js';

const LOOKUP_CALLS = ['lookup', 'query', 'q'];
const NAMED = /\{\{(\s*[A-Za-z_(].*?)\}\}/s;
const NAMED_OR_LITERAL = /\{\{(\s*[\w(['"].*?)\}\}/s;

/** `'a {{ b }}'` as the tokens of `('a ' ~ (b) ~ '')`. Go template text such as `{{ .Name }}` stays text. */
export function interpolated(token: Token, source: Source, expression: RegExp = NAMED): Token[] {
  const parts = token.text.split(expression);
  if (parts.length === 1) return [token];
  const { offset } = token;
  const operators = (...texts: string[]): Token[] => texts.map((text) => ({ kind: 'operator', text, offset }));
  const joined = parts.flatMap((text, index) => {
    if (index % 2 === 0) return { ...token, text };
    const inner = lexExpression(new Source(text, source.at, false), 0, text.length).slice(0, -1);
    return [...operators('~', '('), ...inner.map((word) => ({ ...word, offset })), ...operators(')', '~')];
  });
  return [...operators('('), ...joined, ...operators(')')];
}

/** Ansible fills in `{{ }}` in a string that is written out as an argument of a lookup, or as an item of one. */
export function withLookupArgumentsFilled(tokens: readonly Token[], source: Source): Token[] {
  const isOneOf = (index: number, operators: string): boolean =>
    tokens[index]?.kind === 'operator' && operators.split(' ').includes(tokens[index].text);
  // For each open bracket, whether it holds a lookup's arguments.
  const open: boolean[] = [];
  return tokens.flatMap((token, index) => {
    const before = tokens[index - 1];
    if (isOneOf(index, '( [ {')) {
      const isCall = token.text === '(' && before?.kind === 'name';
      open.push(isCall ? LOOKUP_CALLS.includes(before.text) : open.at(-1) === true);
    } else if (isOneOf(index, ') ] }')) open.pop();
    const isLookupName = isOneOf(index - 1, '(') && tokens[index - 2]?.kind === 'name';
    if (
      token.kind !== 'string' ||
      isLookupName ||
      !open.at(-1) ||
      !isOneOf(index - 1, '( [ , = :') ||
      !isOneOf(index + 1, ') ] } ,')
    )
      return token;
    const filled = interpolated(token, source, NAMED_OR_LITERAL);
    // One expression alone keeps its type, so it is not joined to the empty texts around it.
    return /^\{\{(?:(?!\}\}).)*\}\}$/s.test(token.text) && filled.length > 1 ? filled.slice(3, -3) : filled;
  });
}
