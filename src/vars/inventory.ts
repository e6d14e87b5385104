import type { Position } from '../document/diagnostic.js';
import type { Layer } from './layer.js';

/** Hosts and groups, whatever format declared them. */
export interface Inventory {
  /** The files and folders that it was read from. */
  readonly sources: readonly string[];
  /** Every host, in declared order. The implicit localhost is not one of them. */
  hosts(): readonly string[];
  has(host: string): boolean;
  /** The full path of the file that first declared a host. */
  fileOf(host: string): string | undefined;
  /** Goes up whenever `add` changes something. */
  readonly revision: number;
  /** Each group with all its hosts, `all` and `ungrouped` among them. */
  groups(): ReadonlyMap<string, readonly string[]>;
  /** The groups that hold a host, directly or not, sorted and without `all`. */
  groupsOf(host: string): readonly string[];
  /** A host's group and host variables, lowest first. The implicit localhost has a local connection. */
  layers(host: string): readonly Layer[];
  /**
   * The hosts that an Ansible pattern names; `localhost` matches even when it is not declared. A name that matches
   * nothing is passed to `unmatched`. Bad syntax is an InputError at `at`.
   */
  match(pattern: string, at?: Position, unmatched?: (name: string) => void): string[];
  /** For add_host and group_by: creates what is missing, and says whether anything was. */
  add(host: string, groups: readonly string[], vars?: Layer, parents?: readonly string[]): boolean;
  /** Gives a newer reading of the sources what `add` has added, and the variables of the hosts that it lacks. */
  handOver(fresh: Inventory): void;
  /** A host that has left the inventory during a play is still reached as before. */
  keepVariables(host: string, layers: readonly Layer[]): void;
}
