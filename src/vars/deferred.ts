import type { Position } from '../document/diagnostic.js';
import { isDict, type Value } from '../document/value.js';
import { compileTemplate } from '../template/compile.js';
import type { Dialect, Scope, Template } from '../template/template.js';
import { Deferred } from './layer.js';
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
    this.compiled ??= compileTemplate(this.source, this.dialect, this.at);
    return this.compiled;
  }

  resolve(scope: Scope): Value {
    const value = this.template().evaluate(scope);
    if (this.secrets && !/^\{\{\s*[\w.]+\s*\}\}$/.test(this.source)) addAll(this.secrets, value);
    return value;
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

  resolve(): string {
    if (this.plain === undefined) {
      this.plain = decrypt(this.source, this.keys, this.at).plain.toString();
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
  ) {
    super();
  }

  template(): undefined {
    return undefined;
  }
}
