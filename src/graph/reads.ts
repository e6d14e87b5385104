import type { Position } from '../document/diagnostic.js';
import { InputError } from '../document/diagnostic.js';
import type { Include, Play, Task } from '../playbook/model.js';
import { playSurroundings } from '../playbook/surroundings.js';
import { stepsOf, walk } from '../playbook/walk.js';
import type { Template } from '../template/template.js';
import type { Raw } from '../vars/layer.js';
import { deferredIn } from '../vars/resolve.js';
import type { PlayOrder } from './order.js';

type Actor = Task | Include;

/** A step that reads a result or fact which no ancestor of it sets. */
export interface EarlyRead {
  readonly step: Actor;
  readonly name: string;
  readonly at: Position;
  readonly setter: Actor;
  /** True if the two may run at the same time, and false if the setter comes later. */
  readonly racing: boolean;
}

export function templatesIn(raw: Raw | undefined): Template[] {
  return [...deferredIn(raw ?? null)].flatMap((deferred) => {
    try {
      return deferred.template() ?? [];
    } catch (error) {
      // Bad syntax is reported where the value is loaded or used.
      if (error instanceof InputError) return [];
      throw error;
    }
  });
}

/** Everything that a step evaluates, its inherited conditions among them. */
export function templatesOf(step: Actor): Template[] {
  const { when, options, environment, env } = step.settings;
  const raws = [
    step.args,
    step.loop?.source,
    ...[...Object.values(options), ...environment, ...env].map(({ raw }) => raw),
  ];
  const shared = [...when.map(({ test }) => test), ...raws.flatMap(templatesIn)];
  if (step.kind === 'include') return shared;
  const tests = [step.changedWhen, step.failedWhen, step.until, ...step.expressions.values()].flatMap(
    (list) => list ?? [],
  );
  return [
    ...shared,
    ...[...(step.spread ?? []), ...(step.computed ?? []).flat()].flatMap(templatesIn),
    ...step.templates,
    ...tests,
  ];
}

/** The variables that a step sets. */
export function namesSetBy(step: Actor): string[] {
  const facts = step.kind === 'task' && step.module.setsVariables === 'arguments' ? Object.keys(step.args) : [];
  return step.register ? [step.register.name, ...facts] : facts;
}

/** `known` says whether a name has a value before the play starts: from the inventory, -e or an earlier play. */
export function findEarlyReads(play: Play, order: PlayOrder, known: (name: string) => boolean): EarlyRead[] {
  const actors = [...walk(play.body)].filter((step) => step.kind === 'task' || step.kind === 'include');
  const setters = new Map<string, Actor[]>();
  for (const step of actors) {
    for (const name of namesSetBy(step)) setters.get(name)?.push(step) ?? setters.set(name, [step]);
  }
  if (setters.size === 0) return [];
  const body = new Set<unknown>(actors);
  const fromHandlers = stepsOf(play).flatMap((step) =>
    step.kind === 'task' && !body.has(step) ? namesSetBy(step) : [],
  );
  const hidden = actors.filter((step) =>
    step.kind === 'include' ? !step.body : step.module.setsVariables === 'unknown' || step.computed?.length,
  );
  const playLayers = [...playSurroundings(play).defaults, ...playSurroundings(play).vars];
  const declared = (step: Actor, name: string): boolean => {
    const { defaults, roleVars, vars, params } = step.settings;
    return (
      [...playLayers, ...defaults, ...roleVars, ...vars, ...params].some((layer) => layer.vars.has(name)) ||
      play.prompts.some((prompt) => prompt.name === name) ||
      play.varsFiles.some((entry) => 'names' in entry) ||
      fromHandlers.includes(name) ||
      hidden.some((other) => order.precedes(other, step)) ||
      (order.outwards(step) as Actor[]).some(
        (outer) => outer.loop && (outer !== step || outer.loop.variable === name),
      ) ||
      known(name)
    );
  };
  return actors.flatMap((step) =>
    readsOf(step).flatMap(({ name, template }): EarlyRead[] => {
      const all = setters.get(name) ?? [];
      if (all.includes(step) || all.some((setter) => order.precedes(setter, step))) return [];
      const racing = all.find((setter) => !order.precedes(step, setter) && !order.outwards(setter).includes(step));
      const setter = racing ?? all[0];
      if (!setter || (!racing && (asksIfSet(step, name) || declared(step, name)))) return [];
      return [{ step, name, at: template.at, setter, racing: racing !== undefined }];
    }),
  );
}

/** The names that a step reads, also by way of its own and its blocks' `vars`. */
function readsOf(step: Actor): { name: string; template: Template }[] {
  const found = new Map<string, Template>();
  const visit = (template: Template): void => {
    for (const name of template.reads) {
      if (found.has(name)) continue;
      found.set(name, template);
      const layer = step.settings.vars.findLast(({ vars }) => vars.has(name));
      for (const inner of templatesIn(layer?.vars.get(name)?.raw)) visit(inner);
    }
  };
  for (const template of templatesOf(step)) visit(template);
  return [...found].map(([name, template]) => ({ name, template }));
}

/** Reading a name that is not set yet is sound where the step allows for that. */
function asksIfSet(step: Actor, name: string): boolean {
  const guard = /\b(default|defined|undefined)\b|\|\s*d\(|#(if|unless)\b/;
  return readsOf(step).some(({ template }) => template.reads.has(name) && guard.test(template.source));
}
