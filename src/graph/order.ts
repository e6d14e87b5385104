import { InputError, Problems } from '../document/diagnostic.js';
import type { Include, Play, Step } from '../playbook/model.js';
import { childrenOf } from '../playbook/walk.js';
import { Graph } from './graph.js';

const graphs = new WeakMap<Step, Graph>();

/** The graph under a root, built once. Its faults go to `problems`, or are thrown if there is none. */
export function graphOf(root: Step, problems?: Problems): Graph {
  let graph = graphs.get(root);
  if (graph) return graph;
  const found = new Problems();
  graph = new Graph(root, found);
  if (!found.failed) graphs.set(root, graph);
  else if (!problems) throw new InputError(found.all);
  for (const diagnostic of found.all) problems?.add(diagnostic);
  return graph;
}

/** The order of a play's steps, seen through the includes whose content is known. */
export class PlayOrder {
  private readonly homes = new Map<Step, { readonly graph: Graph; readonly include?: Include }>();

  constructor(play: Play, problems: Problems) {
    this.enter(play.body, undefined, problems);
    const inner = new Set(play.handlers.flatMap(({ step }) => (step.kind === 'block' ? childrenOf(step) : [])));
    for (const { step } of play.handlers) if (!inner.has(step)) this.enter(step, undefined, problems);
  }

  /** Whether `first` always ends before `second` starts. No handler is ordered against a task. */
  precedes(first: Step, second: Step): boolean {
    const outer = this.outwards(second);
    for (const a of this.outwards(first)) {
      const graph = this.homes.get(a)?.graph;
      const b = outer.find((step) => graph?.has(step));
      if (graph && b) return a !== b && graph.precedes(a, b);
    }
    return false;
  }

  /** A step, then the includes that lead to it, innermost first. */
  outwards(step: Step): Step[] {
    const include = this.homes.get(step)?.include;
    return include ? [step, ...this.outwards(include)] : [step];
  }

  private enter(root: Step, include: Include | undefined, problems: Problems): void {
    const graph = graphOf(root, problems);
    for (const step of graph.steps()) {
      this.homes.set(step, { graph, include });
      if (step.kind === 'include' && step.body) this.enter(step.body, step, problems);
    }
  }
}
