import { Problems } from '../../document/diagnostic.js';
import { oneLine } from '../../document/safe-text.js';
import type { Block, Condition, Play, Step } from '../../playbook/model.js';
import { playName, stepName, written } from '../../playbook/names.js';
import { handlersFor } from '../../playbook/notify.js';
import { childrenOf, tasksIn, walk } from '../../playbook/walk.js';
import { graphOf } from '../order.js';

/** A box, or a frame if it has parts. Its texts are single printable lines. */
export interface Shape {
  readonly id: string;
  readonly kind: 'play' | 'role' | 'block' | 'task' | 'include' | 'handler';
  readonly label: string;
  /** The name of the task that brings a role in. */
  readonly purpose?: string;
  readonly when: readonly string[];
  /** The `id` and `needs` that it was written with. */
  readonly name?: string;
  readonly needs?: readonly string[];
  readonly parts?: readonly Shape[];
}

export interface Arrow {
  readonly from: Shape;
  readonly to: Shape;
  readonly kind: 'order' | 'rescue' | 'notify';
}

/** What every format draws. Arrows join boxes, never frames. */
export interface Drawing {
  readonly plays: readonly Shape[];
  readonly arrows: readonly Arrow[];
  readonly rolesOnly: boolean;
}

/** In the view of roles, those below this depth are folded into the one that uses them. */
const ROLE_DEPTH = 2;

export function drawingOf(plays: readonly Play[], { rolesOnly }: { rolesOnly: boolean }): Drawing {
  const sketch = new Sketch(rolesOnly);
  let previous: readonly Shape[] = [];
  const shapes = plays.map((play) => {
    const shape = sketch.play(play, previous);
    previous = sketch.after(play.body);
    return shape;
  });
  return { plays: shapes, arrows: sketch.arrows, rolesOnly };
}

/** What a step's start waits for: other steps' ends, and perhaps the start of what it is in. */
interface Start {
  readonly ends: readonly Step[];
  readonly within?: Step;
}

class Sketch {
  readonly arrows: Arrow[] = [];
  private count = 0;
  private readonly boxes = new Map<Step, Shape>();
  private readonly starts = new Map<Step, Start>();
  private readonly lasts = new Map<Step, readonly Step[]>();
  private readonly befores = new Map<Step, readonly Shape[]>();
  private readonly rescuers = new Set<Step>();

  constructor(private readonly rolesOnly: boolean) {}

  play(play: Play, previous: readonly Shape[]): Shape {
    this.boxes.clear();
    this.befores.set(play.body, previous);
    const parts = this.shapes(play.body, [], new Set());
    const drawn = new Set<string>();
    const join = (from: Shape, to: Shape, kind: Arrow['kind']): void => {
      if (!drawn.has(`${from.id} ${to.id}`)) this.arrows.push({ from, to, kind });
      drawn.add(`${from.id} ${to.id}`);
    };
    for (const [step, box] of this.boxes) {
      for (const from of this.before(step)) join(from, box, this.startsRescue(step) ? 'rescue' : 'order');
    }
    const handlers = new Map<Step, Shape>();
    const notifiers = this.rolesOnly ? [] : [...this.boxes];
    for (const [step, box] of notifiers) {
      const notifying = box.kind === 'handler' ? tasksIn(step) : [step];
      const topics = notifying.flatMap(({ settings }) => settings.notify.flatMap((notify) => notify.topics));
      for (const { step: handler } of topics.flatMap((topic) => handlersFor(play.handlers, written(topic)))) {
        const known = handlers.get(handler);
        const to = known ?? this.shape('handler', stepName(handler), handler.settings.when);
        if (!known) notifiers.push([handler, to]);
        handlers.set(handler, to);
        join(box, to, 'notify');
      }
    }
    return { ...this.shape('play', playName(play), []), parts: [...parts, ...handlers.values()] };
  }

  /** The boxes that have ended when this step has. */
  after(step: Step): readonly Shape[] {
    const box = this.boxes.get(step);
    const lasts = this.lasts.get(step) ?? [];
    if (box) return [box];
    return lasts.length > 0 ? [...new Set(lasts.flatMap((last) => this.after(last)))] : this.before(step);
  }

  private before(step: Step): readonly Shape[] {
    let boxes = this.befores.get(step);
    if (!boxes) {
      const { ends = [], within } = this.starts.get(step) ?? {};
      boxes = [...new Set([...ends.flatMap((end) => this.after(end)), ...(within ? this.before(within) : [])])];
      this.befores.set(step, boxes);
    }
    return boxes;
  }

  private startsRescue(step: Step): boolean {
    const within = this.starts.get(step)?.within;
    return this.rescuers.has(step) || (within !== undefined && this.startsRescue(within));
  }

  /** `pending` are conditions of the steps around this one that have no shape to show them. */
  private shapes(step: Step, pending: readonly Condition[], shown: ReadonlySet<Condition>, root: Step = step): Shape[] {
    const when = [...new Set([...pending, ...step.settings.when])].filter((condition) => !shown.has(condition));
    const kind = this.kindOf(step, when);
    const inner = (around: readonly Condition[], told: ReadonlySet<Condition>): Shape[] => {
      if (step.kind === 'block')
        return this.link(step, root).flatMap((child) => this.shapes(child, around, told, root));
      if (step.kind !== 'include' || !step.body) return [];
      this.starts.set(step.body, { ends: [], within: step });
      this.lasts.set(step, [step.body]);
      return this.shapes(step.body, around, told);
    };
    if (!kind) return inner(when, shown);
    const label = kind === 'role' ? (step.settings.roles.at(-1)?.name ?? '') : stepName(step);
    const purpose = stepName(step) === label ? undefined : oneLine(stepName(step));
    const shape = {
      ...this.shape(kind, label, when),
      purpose,
      name: step.id?.name,
      needs: step.needs?.map(({ name }) => name),
    };
    const parts = kind === 'role' && this.isFolded(step) ? [] : inner([], new Set([...shown, ...when]));
    if (parts.length > 0) return [{ ...shape, parts }];
    for (const inside of walk(step)) if (inside !== step) this.lasts.set(inside, [step]);
    this.boxes.set(step, shape);
    return [shape];
  }

  private kindOf(step: Step, when: readonly Condition[]): Shape['kind'] | undefined {
    if (step.kind === 'flush') return undefined;
    if (step.kind === 'block' && step.origin === 'role') return 'role';
    if (this.rolesOnly && (step.settings.roles.length > 0 || step.kind === 'block')) return undefined;
    if (step.kind === 'task') return 'task';
    if (step.kind === 'include' && !step.body) return 'include';
    if (step.kind === 'include' && (this.rolesOnly || step.keyword === 'include_role') && !step.id && !step.needs)
      return undefined;
    return when.length > 0 || step.id || step.needs || (step.kind === 'block' && step.rescue.length > 0)
      ? 'block'
      : undefined;
  }

  private isFolded(role: Step): boolean {
    return this.rolesOnly && role.settings.roles.length >= ROLE_DEPTH;
  }

  /** Notes what each child of a block waits for, and returns the children. */
  private link(block: Block, root: Step): Step[] {
    const graph = graphOf(root, new Problems());
    const tails = (list: readonly Step[]): Step[] => {
      const awaited = new Set(list.flatMap((step) => graph.waitsFor(step)));
      return list.filter((step) => !awaited.has(step));
    };
    const body = tails(block.body);
    const either = [...body, ...tails(block.rescue)];
    const lists: [readonly Step[], readonly Step[]][] = [
      [block.body, []],
      [block.rescue, body],
      [block.always, either],
    ];
    for (const [list, earlier] of lists) {
      for (const step of list) {
        const implied = new Set(graph.waitsFor(step).flatMap((other) => graph.waitsFor(other)));
        const waits = graph.waitsFor(step).filter((other) => !implied.has(other));
        const first = !waits.some((other) => graph.parentOf(other) === block);
        const within = first && earlier.length === 0 ? block : undefined;
        this.starts.set(step, { ends: [...waits, ...(first ? earlier : [])], within });
        if (first && list === block.rescue) this.rescuers.add(step);
      }
    }
    this.lasts.set(block, block.always.length > 0 ? tails(block.always) : either);
    return childrenOf(block);
  }

  private shape(kind: Shape['kind'], label: string, when: readonly Condition[]): Shape {
    return { id: `n${++this.count}`, kind, label: oneLine(label), when: when.map(({ test }) => oneLine(test.source)) };
  }
}
