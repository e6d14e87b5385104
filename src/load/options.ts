import type { InputOptions } from '../inventory/inputs.js';
import type { Module } from '../modules/module.js';
import type { Prompt } from '../transport/connection.js';

/** What to run and on which hosts: the flags that matter before any host is reached. */
export interface RunChoices {
  /** A host pattern, or `@FILE` with one on each line. */
  readonly limit?: string;
  /** Runs only the hosts in part `index` (from 1) of `count`. */
  readonly shard?: { readonly index: number; readonly count: number };
  readonly tags?: readonly string[];
  readonly skipTags?: readonly string[];
  readonly startAtTask?: string;
  /** How many hosts work at a time. */
  readonly forks?: number;
  readonly check?: boolean;
  readonly diff?: boolean;
  /** Forgets the facts that earlier runs have cached. */
  readonly flushCache?: boolean;
  readonly verbosity?: number;
  readonly prompt?: Prompt;
}

export interface LoadSettings extends InputOptions, RunChoices {
  /** The user's own file of that name, or else the bundled one. */
  readonly playbook: string;
  /** Modules besides the built-in ones and those in `library/` folders. */
  readonly modules?: readonly Module[];
}

export const DEFAULT_FORKS = 50;
