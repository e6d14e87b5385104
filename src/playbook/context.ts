import type { Position } from '../document/diagnostic.js';
import type { Node } from '../document/node.js';
import type { Value } from '../document/value.js';
import type { Raw } from '../vars/layer.js';
import type { Loader } from '../vars/loader.js';
import type { Library } from './library.js';
import type { Handler, Role, Settings, Step, Task } from './model.js';

export const MAX_INCLUDE_DEPTH = 100;

/** What loading one play needs and gathers. */
export interface LoadContext {
  readonly loader: Loader;
  readonly library: Library;
  readonly roleFolders: readonly string[];
  readonly handlers: Handler[];
  readonly publicRoles: Role[];
  /** Whether a role keeps its variables from the rest of the play, unless it is told otherwise. */
  readonly privateRoleVars?: boolean;
  /** Every task of the playbook loaded so far. */
  readonly tasks: Task[];
  /** The files being loaded, outermost first. */
  readonly stack: readonly string[];
  /** Where in `stack` the last dynamic include is. A file that comes twice after it would never end. */
  readonly importsFrom: number;
  /** Set while reading a list of handlers. It receives each step that can be notified. */
  readonly onHandler?: (handler: Handler) => void;
  /** Set among handlers and in the files that they include: `block` once inside one. */
  readonly amongHandlers?: 'list' | 'block';
  /** Reads a file of tasks. Steps hold includes and roles, which hold steps again, and they come back through this. */
  readStepsFile(file: string, at: Position, parent: Settings, context: LoadContext): Step[];
  readSteps(nodes: readonly Node[], parent: Settings, context: LoadContext): Step[];
  /** Renders what must be known before the run, such as an import's name. Only host variables are missing. */
  renderNow(raw: Raw, settings: Settings, at: Position): Value;
}
