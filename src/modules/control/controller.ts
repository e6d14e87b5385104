import type { Dict } from '../../document/value.js';
import type { Template } from '../../template/template.js';
import type { Become, Prompt, Target } from '../../transport/connection.js';
import type { Layer, RawDict } from '../../vars/layer.js';
import type { Loader } from '../../vars/loader.js';
import type { Finding } from './findings.js';

export interface Route {
  readonly target: Target;
  readonly become?: Become;
}

/** What a control module may do to the run. */
export interface Controller {
  /** The rendered arguments that an `open` module's spec does not name. */
  readonly extraArgs: Dict;
  /** The arguments as the task has them, before rendering. */
  readonly writtenArgs: RawDict;
  /** The compiled arguments that the module lists under `expressions`. */
  readonly expressions: ReadonlyMap<string, readonly Template[]>;
  readonly loader: Loader;
  readonly verbosity: number;
  readonly prompt?: Prompt;
  /** Aborts as soon as the run is asked to stop. */
  readonly interrupt: AbortSignal;
  /** How the task's own host is reached, and its delegate if that is another host. */
  routes(): { readonly own: Route; readonly delegate?: Route; readonly delegated: boolean };
  setVars(level: 'include_vars' | 'set_fact', layer: Layer): void;
  setFacts(facts: Dict): void;
  tell(finding: Finding): void;
  /** Puts a host, by default the task's own, into groups. Says whether the inventory changed. */
  addHost(host: string | undefined, groups: readonly string[], vars?: Layer, parents?: readonly string[]): boolean;
}
