// The disruption budgets that would hold up a drain.
import { isDict, type Value } from '../../document/value.js';
import { sh } from '../../transport/script.js';
import { type Asker, ask, parsed, textOf } from '../observe/answers.js';
import type { Cluster } from '../observe/cluster.js';
import { textAt, valueAt } from '../observe/documents.js';

const listAt = (value: Value | undefined, ...keys: string[]): Value[] => [valueAt(value, ...keys) ?? []].flat();

function selectorOf(budget: Value): string {
  const labels = valueAt(budget, 'spec', 'selector', 'matchLabels');
  const expressions = listAt(budget, 'spec', 'selector', 'matchExpressions').map((each) => {
    const [key, operator] = [textAt(each, 'key'), textAt(each, 'operator').toLowerCase()];
    if (operator.endsWith('in')) return `${key} ${operator} (${listAt(each, 'values').join(',')})`;
    return operator === 'exists' ? key : `!${key}`;
  });
  return [...Object.entries(isDict(labels) ? labels : {}).map((pair) => pair.join('=')), ...expressions].join(',');
}

/** By node: each budget, as namespace/name, that has a pod there and lets none go. */
export async function askBlockingBudgets(
  host: Asker,
  { kubectl }: Cluster,
  timeout: number,
): Promise<Map<string, string[]>> {
  const get = sh`${kubectl} ${`--request-timeout=${timeout}s`} get`;
  const { list } = await ask(host, { list: sh`${get} --raw=/apis/policy/v1/poddisruptionbudgets` });
  const what = 'the disruption budgets';
  const all = listAt(
    parsed<Value>(what, 'JSON', () => JSON.parse(textOf(list, what))),
    'items',
  );
  const tight = all.filter(
    (each) => valueAt(each, 'status', 'disruptionsAllowed') === 0 && valueAt(each, 'status', 'expectedPods'),
  );
  const nodes = new Map<string, string[]>();
  if (tight.length === 0) return nodes;
  const questions = tight.map((budget) => {
    const [namespace, name] = [textAt(budget, 'metadata', 'namespace'), textAt(budget, 'metadata', 'name')];
    const filters = [
      `--namespace=${namespace}`,
      `--selector=${selectorOf(budget)}`,
      '--field-selector=status.phase=Running',
    ];
    return [
      `${namespace}/${name}`,
      sh`${get} pods ${filters} ${'--output=jsonpath={.items[*].spec.nodeName}'}`,
    ] as const;
  });
  for (const [budget, answer] of Object.entries(await ask(host, Object.fromEntries(questions))))
    for (const node of new Set(textOf(answer, `the pods of ${budget}`).split(' ')))
      nodes.set(node, [...(nodes.get(node) ?? []), budget]);
  return nodes;
}
