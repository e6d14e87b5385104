// The labels and taints of the Node. Two annotations on it name those that are tsplay's.
import type { Dict } from '../../document/value.js';
import { CONTROL_PLANE_LABEL, OUR_LABELS, OUR_TAINTS } from '../observe/nodes.js';
import type { Difference, Situation } from './model.js';

export type NodeObjectPlan = {
  /** A merge patch, in which null deletes. Null if the labels and annotations are as declared. */
  readonly patch: Dict | null;
  /** False if the patch only notes that labels and taints which the Node already has are now tsplay's. */
  readonly changes: boolean;
  readonly add_taints: string[];
  /** As kubectl takes them, each with a "-" at its end. */
  readonly remove_taints: string[];
  readonly ready: boolean;
};

/** What a node registers with, so that no pod lands on it before it is tainted. */
export function initialTaints({ declared: { settings, isControlPlane, isWorker } }: Situation): string[] {
  return [
    ...new Set([
      ...settings.node_taints,
      ...(isControlPlane && !isWorker ? [`${CONTROL_PLANE_LABEL}:NoSchedule`] : []),
    ]),
  ];
}

export function planNodeObject({ declared: { settings }, membership }: Situation): {
  plan: NodeObjectPlan;
  differences: Difference[];
} {
  const node = membership.member ? membership.node : null;
  const { node_labels: labels, node_taints: taints } = settings;
  const recorded = (annotation: string): string[] => node?.declared[annotation]?.split(' ').filter(Boolean) ?? [];
  const wanted: Record<string, string | null> = {
    ...Object.fromEntries(recorded(OUR_LABELS).map((key) => [key, null])),
    ...labels,
  };
  const annotations = {
    [OUR_LABELS]: Object.keys(labels).sort().join(' ') || null,
    [OUR_TAINTS]: taints.toSorted().join(' ') || null,
  };
  const missing = taints.filter((taint) => !node?.taints.includes(taint));
  const dropped = recorded(OUR_TAINTS).filter((taint) => !taints.includes(taint) && node?.taints.includes(taint));
  const relabelled = Object.entries(wanted).flatMap(([key, declared]): Difference[] => {
    const running = node?.labels[key] ?? null;
    return running === declared ? [] : [{ setting: 'node_labels', key, of: 'node', declared, running }];
  });
  const isRecorded = Object.entries(annotations).every(
    ([name, text]) => recorded(name).sort().join(' ') === (text ?? ''),
  );
  const taint = (key: string, declared: boolean): Difference => ({
    setting: 'node_taints',
    key,
    of: 'node',
    declared,
    running: !declared,
  });
  return {
    plan: {
      patch: relabelled.length > 0 || !isRecorded ? { metadata: { labels: wanted, annotations } } : null,
      changes: relabelled.length + missing.length + dropped.length > 0,
      add_taints: missing,
      remove_taints: dropped.map((each) => `${each}-`),
      ready: node?.ready ?? false,
    },
    differences: node
      ? [...relabelled, ...missing.map((each) => taint(each, true)), ...dropped.map((each) => taint(each, false))]
      : [],
  };
}
