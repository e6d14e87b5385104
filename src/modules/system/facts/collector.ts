import type { Dict } from '../../../document/value.js';
import type { Script } from '../../../transport/script.js';

/** What the one probe brought back. */
export interface Findings {
  /** The text of each file that exists, can be read and is not empty. */
  readonly files: ReadonlyMap<string, string>;
  /** A file's text without the space around it, or "". */
  file(path: string): string;
  exists(path: string): boolean;
  /** What one of `Collector.commands` printed, or "". */
  output(name: string): string;
  warn(message: string): void;
}

/** One family of facts: what to ask the host, and how to read the answers. */
export interface Collector {
  /** Its name in `gather_subset`, then finer names that select it too. */
  readonly subsets: readonly string[];
  /** Set if it is not part of the subset `min`. */
  readonly optional?: boolean;
  /** Paths or globs to read. All collectors' files are read by a single process. */
  readonly files?: readonly string[];
  /** Paths to test for. */
  readonly paths?: readonly string[];
  /** Scripts by name. `$limit` before a program that may hang ends it after `gather_timeout`. */
  readonly commands?: Readonly<Record<string, Script>>;
  /** Facts without the `ansible_` prefix. */
  read(found: Findings): Dict;
}
