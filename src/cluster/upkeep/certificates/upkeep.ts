import { basename } from 'node:path';
import type { Host } from '../../observe/host.js';
import type { Situation } from '../../plan/model.js';
import { type Closing, type Row, refused } from '../../reconfigure/row.js';
import type { Upkeep } from '../upkeep.js';
import { layoutOf } from './ask.js';
import { type Held, heldQuestions, readHeld } from './held.js';
import { clockDoubt, endingOf, judge, type Verdict } from './judge.js';
import { needsWork, restartFor } from './work.js';

const read = new WeakMap<Host, Held | null>();

/** Null for a host that is not a member. */
export function judged(situation: Situation): { held: Held; verdicts: Verdict[] } | null {
  const { host, membership, distribution, declared } = situation;
  if (!membership.member) return null;
  const held = read.get(host) ?? readHeld(host.upkeep, host.running.processes, host.machine.clock.read);
  read.set(host, held);
  return held && { held, verdicts: judge(held, distribution, declared.settings.certificates_renew_days) };
}

function restartOf(verdict: Verdict, { cluster, declared, distribution }: Situation): string {
  const planes = cluster?.nodes.filter(({ control_plane }) => control_plane).length ?? 0;
  const batch = `${declared.isControlPlane ? 1 : declared.settings.apply_batch} at a time`;
  const holder = restartFor(verdict);
  const pauses = (holder === 'etcd' && planes <= 2) || (holder === 'kube-apiserver' && planes === 1);
  if (holder) return `restarts ${holder}, 1 at a time${pauses ? '; the API is down meanwhile' : ''}`;
  if (verdict.kind === 'k3s') return `restarts ${distribution.name}, ${batch}`;
  if (verdict.kind !== 'kubelet') return '';
  return verdict.state === 'expired' ? 'restarts the kubelet' : `restarts the kubelet, ${batch}`;
}

function rows(situation: Situation): Row[] {
  const { declared, host } = situation;
  const { read: now, between } = host.machine.clock;
  return (judged(situation)?.verdicts ?? []).filter(needsWork).map((verdict) => {
    const isRenewed = verdict.state === 'unloaded';
    const doubt = !isRenewed && clockDoubt(now, between[0], declared.settings.preflight_skip);
    const closing: Closing = doubt
      ? refused('certificate', doubt)
      : { component: 'certificate', action: restartOf(verdict, situation), phase: 'certificates' };
    return {
      ...{ host: declared.host, setting: 'certificates_renew_days' },
      key: verdict.kind === 'kubeadm' ? verdict.name : verdict.kind === 'k3s' ? basename(verdict.path) : verdict.kind,
      running: isRenewed ? 'older than its file' : endingOf(verdict),
      declared: isRenewed ? 'loaded' : 'renewed',
      ...closing,
    };
  });
}

export const certificatesUpkeep: Upkeep = {
  questions: (scope, cluster, distribution) => (cluster ? heldQuestions(distribution, layoutOf(scope, cluster)) : {}),
  rows,
};
