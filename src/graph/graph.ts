import type { Problems } from '../document/diagnostic.js';
import { didYouMean } from '../document/suggest.js';
import type { Block, Reference, Step } from '../playbook/model.js';
import { stepName } from '../playbook/names.js';
import { childrenOf } from '../playbook/walk.js';

/** The moment that a step starts, or ends. A block starts before all that is in it, and ends after. */
interface Moment {
  readonly step: Step;
  readonly after: Moment[];
}

interface Vertex {
  readonly start: Moment;
  readonly end: Moment;
  readonly parent?: Block;
  /** Its place in written order. */
  readonly order: number;
  /** The ids declared in its own play, role or file. */
  readonly ids: Map<string, Step>;
  readonly waits: Step[];
}

/** The task DAG of one play, handler or included file. An include is one step here, and has a graph of its own. */
export class Graph {
  private readonly vertices = new Map<Step, Vertex>();
  private readonly everyId = new Map<string, Step[]>();
  private branches = false;

  /** Unknown and duplicate ids and cycles are recorded in `problems`. */
  constructor(
    readonly root: Step,
    problems: Problems,
  ) {
    this.add(root, undefined, new Map(), problems);
    for (const step of this.vertices.keys()) {
      for (const need of step.needs ?? []) this.link(step, need, problems);
    }
    if (this.branches) this.reportCycle(problems);
  }

  /** Every step, in written order. */
  steps(): Iterable<Step> {
    return this.vertices.keys();
  }

  has(step: Step): boolean {
    return this.vertices.has(step);
  }

  parentOf(step: Step): Block | undefined {
    return this.vertex(step).parent;
  }

  /** The steps that must end before this one starts, besides what its enclosing block waits for. */
  waitsFor(step: Step): readonly Step[] {
    return this.vertex(step).waits;
  }

  /** Whether `first` always ends before `second` starts. */
  precedes(first: Step, second: Step): boolean {
    if (!this.branches)
      return this.vertex(first).order < this.vertex(second).order && !this.enclosing(second).includes(first as Block);
    const goal = this.vertex(first).end;
    const seen = new Set([this.vertex(second).start]);
    for (const moment of seen) {
      if (moment === goal) return true;
      for (const earlier of moment.after) seen.add(earlier);
    }
    return false;
  }

  /** The blocks around a step, innermost first. */
  enclosing(step: Step): Block[] {
    const parent = this.parentOf(step);
    return parent ? [parent, ...this.enclosing(parent)] : [];
  }

  private vertex(step: Step): Vertex {
    const vertex = this.vertices.get(step);
    if (!vertex) throw new Error(`"${stepName(step)}" is not in this graph`);
    return vertex;
  }

  private add(step: Step, parent: Block | undefined, ids: Map<string, Step>, problems: Problems): void {
    const start: Moment = { step, after: parent ? [this.vertex(parent).start] : [] };
    const end: Moment = { step, after: [start] };
    this.vertices.set(step, { start, end, parent, order: this.vertices.size, ids, waits: [] });
    this.branches ||= step.needs !== undefined;
    if (step.id) this.declare(step, step.id, ids, problems);
    if (step.kind !== 'block') return;
    const inner = step.origin === 'role' || step.origin === 'import' ? new Map<string, Step>() : ids;
    for (const child of childrenOf(step)) {
      this.add(child, step, inner, problems);
      end.after.push(this.vertex(child).end);
    }
    let earlier: Moment[] = [];
    for (const list of [step.body, step.rescue, step.always]) {
      // Waiting for the last step without `needs` and all after it is waiting for everything before.
      const frontier: Step[] = [];
      for (const child of list) {
        if (child.needs === undefined) for (const previous of frontier.splice(0)) this.wait(child, previous);
        this.vertex(child).start.after.push(...earlier);
        frontier.push(child);
      }
      if (frontier.length > 0) earlier = frontier.map((last) => this.vertex(last).end);
    }
  }

  private declare(step: Step, id: Reference, ids: Map<string, Step>, problems: Problems): void {
    const first = ids.get(id.name)?.id;
    if (first) {
      const related = [{ message: 'it is first used here', at: first.at }];
      problems.add({
        severity: 'error',
        message: `the id "${id.name}" is used twice`,
        at: id.at,
        fix: 'Give each step its own.',
        related,
      });
      return;
    }
    ids.set(id.name, step);
    this.everyId.set(id.name, [...(this.everyId.get(id.name) ?? []), step]);
  }

  private link(step: Step, need: Reference, problems: Problems): void {
    const near = this.vertex(step).ids.get(need.name);
    const [target, other] = near ? [near] : (this.everyId.get(need.name) ?? []);
    if (!target) {
      const fix = didYouMean(need.name, this.everyId.keys()) ?? `Put "id: ${need.name}" on the step to wait for.`;
      problems.error(`"needs" names an unknown id "${need.name}"`, need.at, fix);
    } else if (other) {
      problems.error(
        `several roles or files have the id "${need.name}"`,
        need.at,
        'Put an id on the role or import, and need that.',
      );
    } else {
      // Hosts pass through a throttled block one by one, so from outside it is a single step.
      const outermost = (inside: Step, outside: Step): Step => {
        const shared = this.enclosing(outside);
        return this.enclosing(inside).findLast((block) => block.throttle && !shared.includes(block)) ?? inside;
      };
      this.wait(outermost(step, target), outermost(target, step));
    }
  }

  private wait(step: Step, on: Step): void {
    this.vertex(step).waits.push(on);
    this.vertex(step).start.after.push(this.vertex(on).end);
  }

  private reportCycle(problems: Problems): void {
    const cycle = findCycle(this.vertex(this.root).end);
    const steps = [...new Set(cycle.map((moment) => moment.step))].filter(
      (step) => step.kind !== 'block' || step.origin !== 'section',
    );
    const blamed = steps.find((step) => step.needs?.length) ?? steps[0];
    if (!blamed) return;
    const from = steps.indexOf(blamed);
    const names = [...steps.slice(from), ...steps.slice(0, from), blamed].map(
      (step) => step.id?.name ?? `"${stepName(step)}"`,
    );
    const fix = 'Remove one "needs". A step without "needs" waits for everything before it.';
    problems.error(
      `these steps wait for each other in a cycle: ${names.join(' -> ')}`,
      blamed.needs?.[0]?.at ?? blamed.at,
      fix,
    );
  }
}

/** A depth-first search with its own stack, since a list may hold tens of thousands of tasks. */
function findCycle(from: Moment): Moment[] {
  const finished = new Set<Moment>();
  const onPath = new Set([from]);
  const path = [{ moment: from, next: 0 }];
  for (let top = path.at(-1); top; top = path.at(-1)) {
    const earlier = top.moment.after[top.next++];
    if (!earlier) {
      finished.add(top.moment);
      onPath.delete(top.moment);
      path.pop();
    } else if (onPath.has(earlier)) {
      const moments = path.map(({ moment }) => moment);
      return moments.slice(moments.indexOf(earlier));
    } else if (!finished.has(earlier)) {
      onPath.add(earlier);
      path.push({ moment: earlier, next: 0 });
    }
  }
  return [];
}
