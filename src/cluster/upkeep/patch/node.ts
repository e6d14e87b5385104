// What a Node says about its cordon and its boot.
import type { Value } from '../../../document/value.js';
import { notReadyBecause } from '../../modules/kubelet-wait.js';
import { textAt, valueAt } from '../../observe/documents.js';

/** The API server notes who changed each field, and cordoning a cordoned node changes none. */
export const FIELD_MANAGER = 'tsplay-patch';

export function cordonOf(node: Value): 'none' | 'ours' | 'theirs' {
  if (valueAt(node, 'spec', 'unschedulable') !== true) return 'none';
  const owners = [valueAt(node, 'metadata', 'managedFields') ?? []]
    .flat()
    .filter((entry) => valueAt(entry, 'fieldsV1', 'f:spec', 'f:unschedulable') !== undefined)
    .map((entry) => textAt(entry, 'manager'));
  return owners.length > 0 && owners.every((owner) => owner === FIELD_MANAGER) ? 'ours' : 'theirs';
}

/** A Node stays Ready for a while after its host has gone down, so only a report from this boot counts. */
export function notBackBecause(node: Value, lease: Value, host: { bootId: string; now: number }): string | undefined {
  return textAt(node, 'status', 'nodeInfo', 'bootID') === host.bootId
    ? notReadyBecause(node, lease, { started: 0, now: host.now })
    : 'its kubelet has not reported since the host booted';
}
