import { InputError, inputError } from '../../document/diagnostic.js';
import { type Dict, isDict, kindOf, type Value } from '../../document/value.js';
import type { Loop, Settings } from '../../playbook/model.js';
import { written } from '../../playbook/names.js';
import { runLookup } from '../../template/compile.js';
import { unlessUndefined } from '../../template/source.js';
import type { Scope } from '../../template/template.js';
import { toText } from '../../template/text.js';
import { definedParts } from '../../vars/defined-parts.js';
import { resolveRaw } from '../../vars/resolve.js';
import type { HostScope } from '../../vars/resolver.js';
import { skipUnlessDue } from './conditions.js';
import { type Outcome, skipped, statusOf } from './outcome.js';

export const MAX_LOOP_ITEMS = 100_000;

/** The variables of each round of a loop, or the outcome of a step that is skipped whole. */
export function roundsOf(loop: Loop, settings: Settings, scope: HostScope): Dict[] | Outcome {
  let items: Value[];
  try {
    items = itemsOf(loop, settings, scope);
  } catch (error) {
    // A false `when` is how a playbook says that the list is not there, or not yet a list.
    const skip = error instanceof InputError ? unlessUndefined(() => skipUnlessDue(settings, scope)) : undefined;
    if (skip) return skip;
    throw error;
  }
  if (items.length === 0)
    return skipped('the loop has no items', { results: [], skipped_reason: 'No items in the list' });
  if (items.length > MAX_LOOP_ITEMS) {
    throw inputError(
      `this loop has ${items.length} items, and the limit is ${MAX_LOOP_ITEMS}`,
      loop.at,
      'Hand the list to one task, or split it.',
    );
  }
  const all = items;
  return all.map((item, index) => ({
    [loop.variable]: item,
    ansible_loop_var: loop.variable,
    ...(loop.indexVariable && { [loop.indexVariable]: index, ansible_index_var: loop.indexVariable }),
    ...(loop.extended && { ansible_loop: extended(all, index, loop.allItems) }),
  }));
}

function itemsOf({ source, lookup, at }: Loop, { dialect }: Settings, scope: HostScope): Value[] {
  // `with_first_found` passes over a name whose variable is undefined, as it does over a missing file.
  const value = lookup === 'first_found' ? definedParts(source, scope) : resolveRaw(source, scope);
  if (lookup !== undefined) return runLookup(lookup, Array.isArray(value) ? value : [value], scope, at, dialect);
  if (Array.isArray(value)) return value;
  throw inputError(
    `"loop" must be a list, not ${kindOf(value)}`,
    at,
    isDict(value) ? 'Pass it through dict2items.' : undefined,
  );
}

function extended(items: Value[], index: number, withAll: boolean): Dict {
  const { length } = items;
  return {
    ...(withAll && { allitems: items }),
    index: index + 1,
    index0: index,
    revindex: length - index,
    revindex0: length - index - 1,
    first: index === 0,
    last: index === length - 1,
    length,
    ...(index > 0 && { previtem: items[index - 1] ?? null }),
    ...(index < length - 1 && { nextitem: items[index + 1] ?? null }),
  };
}

export function labelOf(loop: Loop, round: Dict, scope: Scope): string {
  try {
    return toText(loop.label === undefined ? (round[loop.variable] ?? null) : resolveRaw(loop.label, scope));
  } catch (error) {
    // Not the item instead: a label is often there to keep the item out of the output.
    if (error instanceof InputError) return written(loop.label);
    throw error;
  }
}

/** An item's label and outcome. In Jinja content, the item fails if its label cannot be rendered. */
export function labelled(outcome: Outcome, loop: Loop, round: Dict, scope: Scope): { label: string; outcome: Outcome } {
  if (!scope.asAnsible || loop.label === undefined || outcome.result.failed)
    return { label: labelOf(loop, round, scope), outcome };
  try {
    return { label: toText(resolveRaw(loop.label, scope)), outcome };
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    const result = { ...outcome.result, failed: true, msg: `the label of this item failed: ${error.message}` };
    return { label: written(loop.label), outcome: { ...outcome, result, diagnostics: error.diagnostics } };
  }
}

/** One outcome for a whole loop. */
export function combine(items: NonNullable<Outcome['items']>): Outcome {
  const outcomes = items.map(({ outcome }) => outcome);
  const statuses = outcomes.map(statusOf);
  const result: Dict = {
    changed: outcomes.some((outcome) => outcome.result.changed),
    failed: statuses.includes('failed'),
    skipped: statuses.every((status) => status === 'skipped'),
    msg: 'All items completed',
    results: outcomes.map((outcome) => outcome.result),
  };
  if (statuses.includes('unreachable')) result.unreachable = true;
  if (result.failed || result.unreachable) result.msg = 'One or more items failed';
  if (result.skipped) result.msg = 'All items skipped';
  return {
    result,
    items,
    diffs: outcomes.flatMap(({ diffs }) => diffs ?? []),
    diagnostics: outcomes.find(({ diagnostics }) => diagnostics)?.diagnostics,
  };
}
