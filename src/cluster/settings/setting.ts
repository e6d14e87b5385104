import type { Scope } from '../../template/template.js';
import type { Fault, Shape } from './shape.js';

/** How a change to a setting reaches what already runs. */
export type Effect =
  /** It steers a run, and nothing on a host holds it. */
  | { readonly kind: 'steers' }
  | {
      /** `live` restarts nothing, `restart` restarts a service, `drain` needs a drain first, and `fixed` cannot. */
      readonly kind: 'live' | 'restart' | 'drain' | 'fixed';
      /** In a sentence. For `fixed`, the way out. */
      readonly how: string;
    };

export const STEERS = { kind: 'steers' } as const;

interface Basics<T> {
  readonly shape: Shape<T>;
  /** Empty text stands for "not declared". */
  readonly default: NoInfer<T> | ((scope: Scope) => NoInfer<T>);
  /** The default in words, where it is worked out or stands for something else. */
  readonly shown?: string;
  readonly description: string;
  /** Set if a run leaves the final value in a fact of this name. Until then the variable has no default. */
  readonly isFact?: boolean;
}

/** One entry of the table. A setting that hosts hold must say where its running value is read. */
export type Setting<T = unknown> = Basics<T> &
  (
    | { readonly effect: typeof STEERS; readonly observed?: undefined }
    | { readonly effect: Exclude<Effect, typeof STEERS>; readonly observed: string }
  );

export function setting<T>(entry: Setting<T>): Setting<T> {
  return entry;
}

export type Entries = Readonly<Record<string, Setting>>;

export type ValuesOf<E extends Entries> = { readonly [K in keyof E]: E[K] extends Setting<infer T> ? T : never };

/** What is wrong with a combination. It is left out while a setting that it reads is faulty or not known yet. */
export type Check<E extends Entries> = (values: ValuesOf<E>, scope: Scope) => readonly Fault[];

/** Settings that are read and checked together. */
export interface Group<E extends Entries = Entries> {
  readonly settings: E;
  readonly checks: readonly Check<E>[];
}

export function group<E extends Entries>(settings: E, checks: readonly Check<NoInfer<E>>[] = []): Group<E> {
  return { settings, checks };
}
