import type { Diagnostic } from '../document/diagnostic.js';
import type { Unheeded } from '../document/unheeded.js';
import type { Scope } from '../template/template.js';
/** `content` replaces a file, `edit` changes part of one, and `unpack` fills a folder that must exist. */
export type WriteKind = 'content' | 'edit' | 'download' | 'unpack' | 'folder' | 'entry' | 'removal' | 'attributes';

/** What is known of a playbook's variables before it runs. */
export interface Variables {
  /** Whether some task or other variable reads this one. Variables for which `except` is true do not count. */
  isRead(name: string, except?: (reader: string) => boolean): boolean;
  /** Adds to the one warning, for all hosts, about another tool's settings. */
  passOver(settings: readonly Unheeded[]): void;
  /** Set if the run is about to start and nothing can still declare a variable, so that one which is missing stays so. */
  readonly complete: boolean;
}

/** What a module says of itself, so that the runner and the linter need not know it by name. */
export interface Traits {
  /** For a module that reads variables itself: what is wrong with a host's, asked before any connection. */
  checkVariables?(scope: Scope, among: Variables): readonly Diagnostic[];
  /** Arguments that only Ansible's module of this name takes. In Jinja content, a task that has one gets that module. */
  readonly leftToAnsible?: readonly string[];
  /** It acts on the whole run, so one host does it for all. */
  readonly runsOnce?: boolean;
  /** It may add hosts or groups. */
  readonly changesInventory?: boolean;
  /** It sets variables: those that its arguments name, or ones that are known only once it has run. */
  readonly setsVariables?: 'arguments' | 'unknown' | 'on other hosts';
  /** It returns facts about the host. `packages` are the installed packages and their versions. */
  readonly setsFacts?: true | 'packages';
  /** Its result's `msg` is an action for the scheduler, such as `flush_handlers`. */
  readonly steersPlay?: boolean;
  /** Its registered `diff` is one mapping, as in Ansible, and not a list of them. */
  readonly singleDiff?: boolean;
  /** Its result is shown without `-v`. */
  readonly showsResult?: boolean;
  /** Where `first_found` looks for its file, if not in `files`. */
  readonly searchFolder?: 'templates' | 'vars';
  /** It runs the user's command: a command `line`, or a `script` from the controller. */
  readonly runsCommand?: 'line' | 'script';
  /** It sets a variable in which, at any depth, this key is true if a program is missing or of another version. */
  readonly reportsMissing?: { readonly variable: string; readonly key: string };
  /** It reports on the file that its `path` names. */
  readonly inspectsPath?: boolean;
  readonly manages?: 'packages' | 'service' | 'user';
  readonly reboots?: boolean;
  readonly writesOnController?: boolean;
  /** The argument that names the path which it writes, and how. `byState` overrides `kind` for a value of `state`. */
  readonly writes?: {
    readonly argument: string;
    readonly kind: WriteKind;
    readonly byState?: Readonly<Record<string, WriteKind>>;
  };
}
