import { Fault } from './source.js';

export const MAX_ITEMS = 1_000_000;
export const MAX_TEXT = 256 * 1024 * 1024;
/** Loop passes and macro calls in one evaluation. */
export const MAX_STEPS = 20_000_000;
const MAX_DEPTH = 200;

export function checkItems(count: number): void {
  if (count > MAX_ITEMS) throw new Fault(`a list of ${count} items is over the limit of ${MAX_ITEMS}`);
}

export function checkText(length: number): void {
  if (length > MAX_TEXT) throw new Fault(`text of ${length} characters is over the limit of ${MAX_TEXT}`);
}

export function repeat(text: string, times: number): string {
  checkText(text.length * times);
  return text.repeat(Math.max(0, times));
}

// Evaluation is synchronous, so one counter serves every template.
let depth = 0;

/** Runs a step that may lead back to itself: a macro, an include, a recursive loop or a template lookup. */
export function nested<T>(what: string, step: () => T): T {
  if (depth >= MAX_DEPTH) {
    throw new Fault(`${what} is nested more than ${MAX_DEPTH} deep`, 'Give the recursion a condition that ends it.');
  }
  depth++;
  try {
    return step();
  } finally {
    depth--;
  }
}
