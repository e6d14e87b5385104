import { basename } from 'node:path';
import type { KUBERNETES_PROGRAMS } from './artifacts.js';
import { type Refusal, refuseIf, type Situation } from './model.js';
import { planUpgrade } from './upgrade.js';

export type Programs = Record<(typeof KUBERNETES_PROGRAMS)[number], string>;

const isAt = (name: string, path: string): boolean => path.startsWith('/') && basename(path) === name;

/** A member's programs are replaced where they are, so that its unit, whoever wrote it, runs the new kubelet. */
export function programsOf({ host: { kubelet }, membership }: Situation): Programs {
  const found = membership.member ? [kubelet.program, ...kubelet.tools] : [];
  const path = (name: string): string => found.find((each) => isAt(name, each)) ?? `/usr/local/bin/${name}`;
  return { kubeadm: path('kubeadm'), kubelet: path('kubelet'), kubectl: path('kubectl') };
}

export function programRefusals(situation: Situation): Refusal[] {
  const { declared, distribution, host, membership } = situation;
  const { prepare_upgrade, kubernetes_binaries_install } = declared.settings;
  const replaces = kubernetes_binaries_install || (prepare_upgrade && planUpgrade(situation).needed);
  const { program } = host.kubelet;
  return refuseIf(
    distribution.steps === 'kubeadm' && membership.member && replaces && program && !isAt('kubelet', program),
    `the kubelet's service runs ${program}, so there is no telling which file to replace: have it run the kubelet by its full path`,
  );
}
