import type { Settings } from '../../playbook/model.js';
import { evaluateCondition } from '../../template/compile.js';
import type { Scope, Template } from '../../template/template.js';
import { toText } from '../../template/text.js';
import { resolveRaw } from '../../vars/resolve.js';
import type { Outcome } from './outcome.js';

export function allHold(tests: readonly Template[], scope: Scope): boolean {
  return tests.every((test) => evaluateCondition(test, scope));
}

/** The outcome of a step whose `when` is false, saying why; undefined if it runs. */
export function skipUnlessDue({ when, dialect }: Settings, scope: Scope): Outcome | undefined {
  const unmet = when.find(({ test }) => !evaluateCondition(test, scope));
  if (!unmet) return undefined;
  const { source } = unmet.test;
  const reason =
    unmet.reason === undefined ? `the condition is false: ${source.trim()}` : toText(resolveRaw(unmet.reason, scope));
  const false_condition = dialect === 'jinja' && source === 'false' ? false : source;
  return {
    reason,
    result: { changed: false, skipped: true, skip_reason: 'Conditional result was False', false_condition },
    unmet,
  };
}
