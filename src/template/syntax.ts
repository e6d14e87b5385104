import type { Float } from '../document/value.js';

// The one tree that both dialects are parsed into. Each `offset` is a place in the template's text.

export type Arithmetic = '+' | '-' | '*' | '/' | '//' | '%' | '**' | '~';
export type Comparison = '==' | '!=' | '<' | '<=' | '>' | '>=' | 'in' | 'not in';

export interface Arguments {
  readonly positional: readonly Expression[];
  readonly named: readonly (readonly [string, Expression])[];
  /** `*list` and `**mapping`. */
  readonly spread?: Expression;
  readonly spreadNamed?: Expression;
}

export const NO_ARGUMENTS: Arguments = { positional: [], named: [] };

export type Expression = Readonly<
  { offset: number } & (
    | { kind: 'literal'; value: null | boolean | number | Float | string }
    /** `within` names the items of enclosing Handlebars blocks, innermost first, whose keys hide the variable. */
    | { kind: 'name'; name: string; within?: readonly string[] }
    | { kind: 'list' | 'tuple'; items: readonly Expression[] }
    | { kind: 'dict'; entries: readonly (readonly [Expression, Expression])[] }
    | { kind: 'attribute'; target: Expression; name: string }
    | { kind: 'item'; target: Expression; key: Expression }
    | { kind: 'slice'; target: Expression; bounds: readonly (Expression | undefined)[] }
    | { kind: 'not' | 'negative' | 'positive'; operand: Expression }
    | { kind: 'and' | 'or'; left: Expression; right: Expression }
    | { kind: 'arithmetic'; operator: Arithmetic; left: Expression; right: Expression }
    | { kind: 'compare'; left: Expression; rest: readonly (readonly [Comparison, Expression])[] }
    | { kind: 'choice'; condition: Expression; chosen: Expression; otherwise?: Expression }
    | { kind: 'call'; target: Expression; args: Arguments }
    /** The filtered or tested value is the first positional argument. */
    | { kind: 'filter' | 'test' | 'helper'; name: string; args: Arguments }
    /** The text of a `{% set %}` or `{% filter %}` block. */
    | { kind: 'capture'; body: Body }
    | { kind: 'macro'; name: string; parameters: readonly (readonly [string, Expression | undefined])[]; body: Body }
  )
>;

/** What `for` and `set` assign to: a name, `ns.attribute`, or several at once. */
export type Target = string | { readonly namespace: string; readonly attribute: string } | Target[];

export type Statement = Readonly<
  { offset: number } & (
    | { kind: 'text'; text: string }
    | { kind: 'output' | 'do'; value: Expression }
    | { kind: 'if'; condition: Expression; body: Body; otherwise: Body }
    | {
        kind: 'for';
        target: Target;
        items: Expression;
        only?: Expression;
        recursive: boolean;
        body: Body;
        otherwise: Body;
      }
    /** Handlebars' `#each`: it binds `item` and `key`, and `loop` to what `@index` and the like read. */
    | {
        kind: 'each';
        item: readonly string[];
        key?: string;
        loop: string;
        items: Expression;
        body: Body;
        otherwise: Body;
      }
    | { kind: 'set'; target: Target; value: Expression }
    | { kind: 'with'; bindings: readonly (readonly [Target, Expression])[]; body: Body }
    | { kind: 'include'; name: Expression; optional: boolean }
    | { kind: 'import'; name: Expression; alias?: string; names: readonly (readonly [name: string, alias: string])[] }
    | { kind: 'extends'; name: Expression }
    | { kind: 'block'; name: string; body: Body }
    | { kind: 'break' | 'continue' }
  )
>;

export type Body = readonly Statement[];

export function argumentsOf(args: Arguments): Expression[] {
  const all = [...args.positional, ...args.named.map(([, value]) => value), args.spread, args.spreadNamed];
  return all.filter((value) => value !== undefined);
}

/** The text of an expression that is only a string literal. */
export function constantText(node: Expression | undefined): string | undefined {
  return node?.kind === 'literal' && typeof node.value === 'string' ? node.value : undefined;
}
