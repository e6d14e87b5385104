import { type Diagnostic, InputError } from '../document/diagnostic.js';
import { templatesOf } from '../graph/reads.js';
import { isOfCollection } from '../playbook/faults.js';
import type { Block, Include, Play, Step, Task } from '../playbook/model.js';
import { written } from '../playbook/names.js';
import { walk } from '../playbook/walk.js';
import type { Loaded } from './loaded.js';
import type { Selection } from './selection.js';

interface Circumstances {
  readonly hasHosts?: (play: Play) => boolean;
  /** False for lint, which judges the files and not what is installed beside them. */
  readonly needsInstalls?: boolean;
}

/** Makes errors of the faults in Jinja content that would stop every host, so that they are found before any change. */
export function refuseCertainFaults(
  loaded: Loaded,
  selection: Selection,
  { hasHosts = () => true, needsInstalls = true }: Circumstances = {},
): void {
  const { loader } = loaded.resolver;
  if (loader.problems.all.length === 0) return;
  for (const step of loaded.playbook.plays.filter(hasHosts).flatMap((play) => unavoidable(play.body, selection))) {
    const unknown = step.settings.dialect === 'jinja' ? templatesOf(step).flatMap(({ unknown }) => unknown ?? []) : [];
    const missing = unknown.flatMap((name): Diagnostic[] => {
      const fault =
        name.inBranch || (!needsInstalls && isOfCollection(name.name)) ? undefined : loader.pluginFault(name);
      return fault ? [{ severity: 'error', message: fault.message, at: name.at, fix: fault.fix }] : [];
    });
    const excused = !needsInstalls && step.kind === 'task' && step.notInstalled;
    for (const fault of [...(excused ? [] : (step.faults ?? [])), ...missing]) {
      if (fault.at) loader.problems.retract(fault.at);
      loader.problems.add(fault);
    }
  }
}

/** An included file that names a module which there is not. Ansible cannot read such a file, and rescues nothing then. */
export class UnreadableInclude extends InputError {}

const certain = new WeakMap<Block, Task[]>();

/** Fails a host at the start of an include in which it would surely come to a task that cannot run. */
export function refuseDoomedInclude(body: Block, selection: Selection): void {
  const tasks =
    certain.get(body) ??
    unavoidable(body, selection).flatMap((step) => (step.kind === 'task' && step.unreadable ? step : []));
  certain.set(body, tasks);
  const faults = tasks.flatMap((task) => task.faults ?? []);
  if (tasks.some((task) => task.lacksModule)) throw new UnreadableInclude(faults);
  if (faults.length > 0) throw new InputError(faults);
}

/** The steps that every host in a block comes to, and whose failure nothing in it deals with. */
function unavoidable(block: Block, selection: Selection): (Task | Include)[] {
  const found = new Set(unconditional(block, selection));
  const steps = [...walk(block)];
  const exit = steps.findIndex(
    (step) => step.kind === 'task' && step.module.steersPlay && /^end_|\{/.test(written(step.args.action)),
  );
  for (const step of exit < 0 ? [] : steps.slice(exit + 1)) found.delete(step as Task);
  return [...found];
}

function* unconditional(step: Step, selection: Selection): Generator<Task | Include> {
  if (step.kind === 'flush' || step.settings.when.length > 0) return;
  if (step.kind === 'block') {
    for (const child of [...(step.rescue.length > 0 ? [] : step.body), ...step.always])
      yield* unconditional(child, selection);
    return;
  }
  const source = step.loop?.source;
  if (!selection.has(step) || (step.loop && !(Array.isArray(source) && source.length > 0))) return;
  if (!step.settings.options.ignore_errors?.raw) yield step;
  if (step.kind === 'include' && step.body) yield* unconditional(step.body, selection);
}
