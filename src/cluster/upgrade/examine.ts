import type { Asker } from '../observe/answers.js';
import { DEFAULTS } from '../observe/containerd.js';
import type { Member } from '../plan/model.js';
import { askInstallation, askWritten, pullImages, tryComponent, tryKubelet } from './ask.js';
import type { Verdict } from './flags.js';
import { flagsToTry } from './kubelet.js';
import { type Findings, keptPods } from './plan.js';

/** Asks all that `planKeeping` needs. No flag can be tried unless the new programs are `staged`. */
export async function examine(host: Asker, member: Member, staged: boolean): Promise<Findings> {
  const { kubelet, containerd } = member.host;
  const installation = await askInstallation(host, member);
  const written = installation.manifests.size > 0 ? await askWritten(host, member, installation, staged) : null;
  const verdicts = new Map<string, Verdict>();
  if (staged && !member.declared.settings.preflight_skip.includes('flags')) {
    verdicts.set('kubelet', await tryKubelet(host, flagsToTry(kubelet.words, kubelet.config)));
    const pods = [...keptPods(member, { installation, written })];
    const images = pods.map(([, { pod }]) => pod.image);
    if (images.length > 0) await pullImages(host, member, installation, images);
    const snapshotter = containerd?.settings.snapshotter ?? DEFAULTS.snapshotter;
    for (const [name, { pod }] of pods) verdicts.set(name, await tryComponent(host, pod, snapshotter));
  }
  return { installation, written, verdicts };
}
