import { InputError } from '../document/diagnostic.js';
import { OMIT } from '../document/value.js';
import { type Data, defined, Undefined, UndefinedUse } from './data.js';
import { checkText, MAX_STEPS } from './limits.js';
import { Fault, SealedError, type Source, UndefinedError } from './source.js';
import type { Body, Expression } from './syntax.js';
import type { Scope, UnknownName } from './template.js';

/** What the parts of one template share while it is compiled. */
export interface Unit {
  readonly source: Source;
  readonly print: (value: Data) => string;

  /** The body of each `{% block %}`, by name. */
  readonly blocks: Map<string, Writer>;
  /** Compiles another template file with the same settings. Undefined if there is none of that name. */
  readonly load: (name: string, run: Run) => Program | undefined;
  /** Expressions and statements hold each other, and each reaches the other's compiler through these. */
  compileBody(body: Body): Writer;
  compileExpression(node: Expression): Evaluator;
  /** It calls a method such as `append`, so it must work on copies of variables. */
  mutates: boolean;
  readonly unknown: UnknownName[];
}

/** Compiles what may never be evaluated, and marks the unknown names in it as such. */
export function inBranch<T>({ unknown }: Unit, compile: () => T): T {
  const before = unknown.length;
  const compiled = compile();
  unknown.push(...unknown.splice(before).map((name) => ({ ...name, inBranch: true })));
  return compiled;
}

export interface Program {
  readonly unit: Unit;
  readonly step: Writer;
}

export type Evaluator = (frame: Frame) => Data;
export type Writer = (frame: Frame, output: Output) => 'break' | 'continue' | undefined;

/** The state of one evaluation. */
export class Run {
  /** The variables read so far by a template that may change them. */
  copies?: Map<string, Data>;
  /** The versions of each block in a chain of `extends`, the child's first. */
  blocks?: Map<string, Writer[]>;
  private steps = 0;

  constructor(
    readonly scope: Scope,
    /** The template that the evaluation started from. */
    readonly source: Source,
  ) {}

  spend(steps: number): void {
    this.steps += steps;
    if (this.steps > MAX_STEPS) throw new Fault(`the template makes more than ${MAX_STEPS} loop passes and calls`);
  }
}

/** The names that a template, loop pass or macro call has set. */
export class Frame {
  names?: Map<string, Data>;

  constructor(
    readonly run: Run,
    private readonly parent?: Frame,
  ) {}

  child(): Frame {
    return new Frame(this.run, this);
  }

  get(name: string): Data | undefined {
    const value = this.names?.get(name);
    return value === undefined ? this.parent?.get(name) : value;
  }

  set(name: string, value: Data): void {
    this.names ??= new Map();
    this.names.set(name, value);
  }
}

/** Collects what a template writes. A value that is all there is, none and `omit` aside, keeps its type. */
export class Output {
  private count = 0;
  private first: Data = null;
  private joined = '';
  private omitted = false;

  constructor(private readonly print: (value: Data) => string) {}

  write(value: Data): void {
    if (value === null) return;
    if (value === OMIT) {
      this.omitted = true;
      return;
    }
    if (this.count++ === 0) {
      this.first = defined(value);
      return;
    }
    if (this.count === 2) this.joined = this.print(this.first);
    this.joined += this.print(value);
    checkText(this.joined.length);
  }

  get value(): Data {
    if (this.count === 0 && this.omitted) return OMIT;
    return this.count > 1 ? this.joined : this.first;
  }
}

/** Gives a failure the place in the template where it happened. One that has a place keeps it. */
export function placed(error: unknown, source: Source, offset: number): unknown {
  if (error instanceof Fault) return source.error(error.message, offset, error.fix);
  // Outside this template, the encrypted text no longer stands for the whole value.
  if (error instanceof SealedError) return new InputError(error.diagnostics);
  if (error instanceof UndefinedUse) return undefinedError(error.value, source, offset);
  if (error instanceof RangeError) {
    const isDeep = error.message.includes('call stack');
    return source.error(isDeep ? 'the template or its data is nested too deeply' : 'a value is too large', offset);
  }
  if (error instanceof InputError && error.diagnostics.every(({ at }) => !at)) {
    return new InputError(error.diagnostics.map(({ message, fix }) => source.diagnostic(message, offset, fix)));
  }
  return error;
}

function undefinedError({ describe, place }: Undefined, source: Source, offset: number): UndefinedError {
  const reason = describe();
  if (reason instanceof UndefinedError) {
    const related = { message: 'needed here', at: (place?.source ?? source).position(place?.offset ?? offset) };
    return new UndefinedError(
      reason.diagnostics.map((cause) => ({ ...cause, related: [...(cause.related ?? []), related] })),
    );
  }
  return new UndefinedError([
    (place?.source ?? source).diagnostic(reason.message, place?.offset ?? offset, reason.fix),
  ]);
}

/** Reads a variable. One whose own template is undefined is itself undefined, so that `default` can replace it. */
export function readVariable(scope: Scope, name: string, place?: Undefined['place']): Data | undefined {
  try {
    return scope.get(name);
  } catch (error) {
    if (error instanceof UndefinedError) return new Undefined(() => error, place);
    throw error;
  }
}

/** Reads one member of a variable by itself, if the template has not set or copied that name. */
export function readMember(frame: Frame, name: string, key: Data, place: Undefined['place']): Data | undefined {
  const { scope, copies } = frame.run;
  if (typeof key !== 'string' || copies || frame.get(name) !== undefined) return undefined;
  try {
    return scope.member?.(name, key);
  } catch (error) {
    if (error instanceof UndefinedError) return new Undefined(() => error, place);
    throw error;
  }
}
