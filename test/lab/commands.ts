// tsplay plan, apply and status, as an operator types them.
import { expect } from 'vitest';
import type { Lab } from './lab.js';
import { parseRun } from './tsplay.js';

export const APPLY = 'playbooks/apply.yaml';

const typed = (lab: Lab, words: string[]) =>
  lab.typed([...words, ...(words.includes('-i') ? [] : ['-i', 'inventory.yaml']), '--output', 'json']);

export async function plan(lab: Lab, more: string[] = []) {
  const { code, stdout, stderr } = await typed(lab, ['plan', ...more]);
  expect(stdout, stderr).not.toBe('');
  const answer = JSON.parse(stdout);
  const lines: string[] = (answer.differences ?? []).map(
    ({ host, component, key, running, declared }) => `${host} ${component} ${key}: ${running} -> ${declared}`,
  );
  return { code, lines, ...answer };
}

export async function expectNoPlan(lab: Lab, more: string[] = []): Promise<void> {
  const { code, lines, errors } = await plan(lab, more);
  expect({ code, lines, errors }).toEqual({ code: 0, lines: [], errors: [] });
}

export async function status(lab: Lab) {
  const { code, stdout, stderr } = await typed(lab, ['status']);
  expect(stdout, stderr).not.toBe('');
  return { code, ...JSON.parse(stdout) };
}

export const tryApply = async (lab: Lab, more: string[] = ['--yes']) => parseRun(await typed(lab, ['apply', ...more]));

/** An apply that succeeds has ended with a plan that was empty. */
export async function apply(lab: Lab, more: string[] = []) {
  const run = await tryApply(lab, ['--yes', ...more]);
  expect(run.code, run.problems).toBe(0);
  return run;
}
