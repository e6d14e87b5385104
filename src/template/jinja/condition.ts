import { Source } from '../source.js';
import type { Expression } from '../syntax.js';
import { parseTuple } from './expression.js';
import { lexExpression, type Token } from './lexer.js';
import { Tokens } from './tokens.js';

/**
 * Parses a condition. Older roles write `{{ a }} > 1` and `'{{ name }}' in out`, which Ansible once rendered and then
 * evaluated. Here `{{ }}` acts as brackets, and in a string as joining, so a value never becomes part of the syntax.
 */
export function parseCondition(source: Source): Expression {
  const words = lexExpression(source, 0, source.text.length);
  const tokens = new Tokens(source, source.text.includes('{{') ? withoutBraces(words, source) : words);
  const expression = parseTuple(tokens);
  tokens.end();
  return expression;
}

function withoutBraces(words: readonly Token[], source: Source): Token[] {
  const result: Token[] = [];
  const open: ('mapping' | 'template')[] = [];
  for (let index = 0; index < words.length; index++) {
    const token = words[index] as Token;
    const isDoubled = words[index + 1]?.text === token.text && words[index + 1]?.offset === token.offset + 1;
    if (token.kind === 'string' && !open.includes('template')) result.push(...interpolated(token, source));
    else if (token.kind !== 'operator' || (token.text !== '{' && token.text !== '}')) result.push(token);
    else {
      if (token.text === '{') open.push(isDoubled ? 'template' : 'mapping');
      const isTemplate = (token.text === '{' ? open.at(-1) : open.pop()) === 'template' && isDoubled;
      result.push(isTemplate ? { ...token, text: token.text === '{' ? '(' : ')' } : token);
      if (isTemplate) index++;
    }
  }
  return result;
}

/** `'a {{ b }}'` as the tokens of `('a ' ~ (b) ~ '')`. Go template text such as `{{ .Name }}` stays text. */
function interpolated(token: Token, source: Source): Token[] {
  const parts = token.text.split(/\{\{(\s*[A-Za-z_(].*?)\}\}/s);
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
