/** A place in a file. Lines and columns count from 1. */
export interface Position {
  readonly file: string;
  readonly line: number;
  readonly column: number;
  /** How many characters to underline. */
  readonly length?: number;
}

/** One problem with the user's input: where it is, its cause, and the likely fix. */
export interface Diagnostic {
  readonly severity: 'error' | 'warning';
  readonly message: string;
  readonly at?: Position;
  readonly fix?: string;
  /** Set if the line is not to be quoted, since it may hold a secret. */
  readonly hidesLine?: boolean;
  readonly related?: readonly { readonly message: string; readonly at: Position }[];
}

/** Bad input. It is shown as its diagnostics, never as a stack trace. */
export class InputError extends Error {
  constructor(readonly diagnostics: readonly Diagnostic[]) {
    super(diagnostics.map(oneLine).join('\n'));
    this.name = 'InputError';
  }
}

export function inputError(message: string, at?: Position, fix?: string): InputError {
  return new InputError([{ severity: 'error', message, at, fix }]);
}

export function formatPosition(at: Position): string {
  return `${at.file}:${at.line}:${at.column}`;
}

function oneLine({ at, message, fix }: Diagnostic): string {
  return `${at ? `${formatPosition(at)}: ` : ''}${message}${fix ? `. ${fix}` : ''}`;
}

/** Collects diagnostics, so that every problem is reported together and each only once. */
export class Problems {
  readonly all: Diagnostic[] = [];
  private readonly seen = new Set<string>();

  private diverted?: Problems;

  add(diagnostic: Diagnostic): void {
    if (this.diverted && diagnostic.severity === 'error') {
      this.diverted.add(diagnostic);
      return;
    }
    const key = oneLine(diagnostic);
    if (this.seen.has(key)) return;
    this.seen.add(key);
    this.all.push(diagnostic);
  }

  error(message: string, at?: Position, fix?: string): void {
    this.add({ severity: 'error', message, at, fix });
  }

  warn(message: string, at?: Position, fix?: string): void {
    this.add({ severity: 'warning', message, at, fix });
  }

  /** Drops what was reported with this very position. */
  retract(at: Position): void {
    this.all.splice(0, this.all.length, ...this.all.filter((diagnostic) => diagnostic.at !== at));
  }

  /** Runs `step`; if it rejects its input, records why and returns undefined. */
  attempt<T>(step: () => T): T | undefined {
    try {
      return step();
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      for (const diagnostic of error.diagnostics) this.add(diagnostic);
      return undefined;
    }
  }

  /** Runs `step` and hands its errors to the caller instead of keeping them. Warnings are kept. */
  apart<T>(step: () => T): { value: T | undefined; errors: Diagnostic[] } {
    const outer = this.diverted;
    const errors = new Problems();
    this.diverted = errors;
    try {
      return { value: this.attempt(step), errors: errors.all };
    } finally {
      this.diverted = outer;
    }
  }

  get failed(): boolean {
    return this.all.some((diagnostic) => diagnostic.severity === 'error');
  }

  throwIfFailed(): void {
    if (this.failed) throw new InputError(this.all);
  }
}

/** Undefined if the step meets a fault in the input. That is for another check to report, or for the task that meets it. */
export function unlessFaulty<T>(step: () => T): T | undefined {
  try {
    return step();
  } catch (error) {
    if (error instanceof InputError) return undefined;
    throw error;
  }
}
