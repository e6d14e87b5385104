import { decode } from '../document/bytes.js';
import { InputError, inputError, type Position } from '../document/diagnostic.js';
import { checkSize } from '../document/size.js';
import { isDict, type Value } from '../document/value.js';
import { compileTemplate, UndefinedError } from '../template/compile.js';
import type { Dialect, Scope, Template } from '../template/template.js';
import { Deferred, SelfReferenceError } from './layer.js';
import type { Secrets } from './secrets.js';
import { decrypt, type VaultKeys } from './vault.js';

/** Text with `{{ }}` in it. It compiles on first use, so a variable that nothing reads costs nothing. */
export class TemplatedText extends Deferred {
  private compiled?: Template;

  constructor(
    readonly source: string,
    readonly at: Position,
    private readonly dialect: Dialect,
    /** Given if the text came out of a vault, which makes what it renders to a secret as well. */
    private readonly secrets?: Secrets,
  ) {
    super();
  }

  template(): Template {
    this.compiled ??= this.discreetly(() => compileTemplate(this.source, this.dialect, this.at));
    return this.compiled;
  }

  /** Other text from the same place. */
  withSource(source: string): TemplatedText {
    return new TemplatedText(source, this.at, this.dialect, this.secrets);
  }

  resolve(scope: Scope): Value {
    if (!this.secrets) return checkSize(this.template().evaluate(scope), 'this value', this.at);
    const value = this.discreetly(() => this.template().evaluate(scope));
    if (!/^\{\{\s*[\w.]+\s*\}\}$/.test(this.source)) addAll(this.secrets, value);
    return value;
  }

  /** A template's errors quote its text, which must not happen to text from a vault. */
  private discreetly<T>(step: () => T): T {
    try {
      return step();
    } catch (error) {
      if (!this.secrets || !(error instanceof InputError) || error.diagnostics[0]?.at?.file !== this.at.file)
        throw error;
      if (error instanceof SelfReferenceError) throw error;
      const at = error.diagnostics[0].at;
      const fix = 'Its text is not shown. See it with: tsplay vault view';
      if (!(error instanceof UndefinedError)) throw inputError('a template in this vault failed', at, fix);
      throw new UndefinedError([
        { severity: 'error', message: 'a template in this vault reads something undefined', at, fix },
      ]);
    }
  }
}

function addAll(secrets: Secrets, value: Value): void {
  if (typeof value === 'string') secrets.add(value);
  else if (Array.isArray(value) || isDict(value)) for (const item of Object.values(value)) addAll(secrets, item);
}

/** A `!vault` value. It is decrypted on first use, and its plain text is never a template. */
export class VaultText extends Deferred {
  private plain?: string;

  constructor(
    readonly source: string,
    readonly at: Position,
    private readonly keys: VaultKeys,
    private readonly secrets: Secrets,
  ) {
    super();
  }

  template(): undefined {
    return undefined;
  }

  hasGiven(text: string): boolean {
    return this.plain === text;
  }

  resolve(): string {
    if (this.plain === undefined) {
      this.plain = decode(decrypt(this.source, this.keys, this.at).plain);
      this.secrets.add(this.plain);
    }
    return this.plain;
  }
}

/** A value that tsplay works out from other variables, such as a role's setting from another tool's name for it. */
export class Derived extends Deferred {
  constructor(
    /** What it stands for, as `tsplay vars --explain` shows it. */
    readonly source: string,
    readonly at: Position,
    readonly resolve: (scope: Scope) => Value,
    /** The variables that its value comes from on a host. */
    readonly from: (scope: Scope) => readonly string[] = () => [],
  ) {
    super();
  }

  template(): undefined {
    return undefined;
  }
}
