import type { InputError } from '../../document/diagnostic.js';
import type { Source } from '../source.js';
import type { Token } from './lexer.js';

/** A parser's place in a list of tokens. */
export class Tokens {
  private index = 0;

  constructor(
    readonly source: Source,
    private readonly list: readonly Token[],
  ) {}

  peek(ahead = 0): Token {
    return this.list[Math.min(this.index + ahead, this.list.length - 1)] as Token;
  }

  next(): Token {
    const token = this.peek();
    this.index++;
    return token;
  }

  /** Whether a word or an operator comes next. */
  sees(text: string, ahead = 0): boolean {
    const token = this.peek(ahead);
    return token.text === text && (token.kind === 'name' || token.kind === 'operator');
  }

  /** Steps over the given words if they come next. */
  skip(...words: string[]): boolean {
    if (!words.every((word, ahead) => this.sees(word, ahead))) return false;
    this.index += words.length;
    return true;
  }

  expect(text: string): void {
    if (!this.skip(text)) throw this.unexpected(`"${text}"`);
  }

  name(): string {
    if (this.peek().kind !== 'name') throw this.unexpected('a name');
    return this.next().text;
  }

  get atEnd(): boolean {
    return this.peek().kind === 'end' || this.peek().kind === 'eof';
  }

  end(): void {
    if (!this.atEnd) throw this.unexpected('the end of the expression');
    this.next();
  }

  unexpected(wanted: string): InputError {
    const { kind, text, offset } = this.peek();
    const found = kind === 'eof' ? 'the end' : kind === 'string' ? 'a string' : `"${text}"`;
    return this.source.error(`expected ${wanted}, but found ${found}`, offset, this.hint());
  }

  private hint(): string | undefined {
    if (this.sees('=')) return 'Compare with "==".';
    if (this.sees('.') && this.list[this.index - 1]?.kind === 'output') {
      return 'Put Go template text between {% raw %} and {% endraw %}.';
    }
    const isNested = this.sees('}') && this.sees('}', 1) && this.source.text.includes('{{');
    return isNested ? 'Inside an expression, write a variable without {{ }}.' : undefined;
  }
}
