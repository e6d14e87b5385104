import { InputError, type Position } from '../document/diagnostic.js';
import type { Float, Value } from '../document/value.js';
import type { Scope, Template } from '../template/template.js';

/**
 * A value as declared, which may still hold templates and vault text. Only loading a user's file makes a Deferred,
 * so what a host returns can never be evaluated.
 */
export type Raw = null | boolean | number | Float | string | Deferred | Raw[] | RawDict;

export interface RawDict {
  [key: string]: Raw;
}

/** A part of a value that is worked out when it is read. */
export abstract class Deferred {
  abstract readonly at: Position;
  /** The text as written. */
  abstract readonly source: string;
  /** The compiled template, if this is one. Compiles on first use, and throws InputError on bad syntax. */
  abstract template(): Template | undefined;
  abstract resolve(scope: Scope): Value;
}

export class SelfReferenceError extends InputError {}

export interface Definition {
  readonly raw: Raw;
  readonly at?: Position;
}

/** Variables from one place, such as a role's defaults or one group_vars file. */
export interface Layer {
  /** Where they come from, in the user's words: "defaults of role containerd". */
  readonly origin: string;
  readonly vars: ReadonlyMap<string, Definition>;
}

/** What the place of a task adds to a host's variables. Within each list, later layers win. */
export interface Surroundings {
  /** Role defaults: below everything else. */
  readonly defaults: readonly Layer[];
  /** Play, file, role, block and task vars: above facts, below include_vars, set_fact and register. */
  readonly vars: readonly Layer[];
  /** Role and include parameters: below extra vars only. */
  readonly params: readonly Layer[];
  /** Loop variables and the play's magic variables: above everything. */
  readonly locals: (name: string) => Value | undefined;
  /** The loop variables among those. */
  readonly localNames?: readonly string[];
  readonly searchPath: readonly string[];
  readonly speculative?: boolean;
  readonly asAnsible?: Scope['asAnsible'];
  readonly searchFolder?: Scope['searchFolder'];
  /** Takes the warnings of filters and lookups. */
  readonly warn?: (message: string) => void;
}
