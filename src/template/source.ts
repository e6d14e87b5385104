import { type Diagnostic, InputError, type Position } from '../document/diagnostic.js';

/** A template read something that is not defined. `default` and `is defined` can test for this failure alone. */
export class UndefinedError extends InputError {}

/** No password of the run opens a `!vault` value. The filter `unvault` brings its own. */
export class SealedError extends InputError {
  constructor(
    diagnostics: readonly Diagnostic[],
    readonly sealed: string,
  ) {
    super(diagnostics);
  }
}

export function unlessUndefined<T>(render: () => T): T | undefined {
  try {
    return render();
  } catch (error) {
    if (error instanceof UndefinedError) return undefined;
    throw error;
  }
}

/** A failure inside a template that does not yet know its place. */
export class Fault extends Error {
  constructor(
    message: string,
    readonly fix?: string,
  ) {
    super(message);
  }
}

const LONGEST_EXCERPT = 120;

/** The text of one template, and the way from an offset in it to a diagnostic. */
export class Source {
  /** Where each `{{ }}` or `{% %}` starts and ends. The parser fills it in. */
  readonly tags: [start: number, end: number][] = [];

  constructor(
    readonly text: string,
    readonly at: Position,
    /** Quotes and folding hide where a YAML scalar's characters are, so only a whole file has exact places. */
    readonly isFile: boolean,
  ) {}

  position(offset: number): Position {
    if (!this.isFile) return this.at;
    const lines = this.text.slice(0, offset).split('\n');
    const length = /^[\w@.]+/.exec(this.text.slice(offset, offset + LONGEST_EXCERPT))?.[0].length;
    return { file: this.at.file, line: lines.length, column: (lines.at(-1)?.length ?? 0) + 1, length };
  }

  diagnostic(message: string, offset: number, fix?: string): Diagnostic {
    return { severity: 'error', message: `${message}, in ${this.excerpt(offset)}`, at: this.position(offset), fix };
  }

  error(message: string, offset: number, fix?: string): InputError {
    return new InputError([this.diagnostic(message, offset, fix)]);
  }

  private excerpt(offset: number): string {
    const tag = this.tags.findLast(([start, end]) => start <= offset && offset < end);
    const lineEnd = this.text.indexOf('\n', offset);
    const [start, end] = tag ?? [this.text.lastIndexOf('\n', offset - 1) + 1, lineEnd < 0 ? undefined : lineEnd];
    const text = this.text.slice(start, end).trim().replace(/\s+/g, ' ');
    return `\`${text.length > LONGEST_EXCERPT ? `${text.slice(0, LONGEST_EXCERPT)}...` : text}\``;
  }
}
