// What "tsplay status" asks of each host. It needs no API server.
import { sh } from '../../transport/script.js';
import type { Distribution } from '../distributions.js';
import { type Asker, ask, Unreadable } from '../observe/answers.js';
import { type Cluster, certificatesDir, hasExternalEtcd, NOT_ROOT } from '../observe/cluster.js';
import { type KubeletAnswers, kubeletQuestions, readKubelet } from '../observe/kubelet.js';
import { COMPONENTS, readRunning, runningQuestions } from '../observe/running.js';
import { askStackedEtcd, etcdClient } from '../observe/stacked-etcd.js';
import { healthQuestion, unhealthyBecause } from '../reconfigure/component-health.js';
import { expectedComponents, kubeletFault } from '../reconfigure/health.js';
import { clockIn } from '../upkeep/certificates/ask.js';
import { heldQuestions, type Layout, readHeld } from '../upkeep/certificates/held.js';
import { endOf, isRunningOut, judge } from '../upkeep/certificates/judge.js';
import { nodeOf } from '../upkeep/certificates/work.js';

/** A certificate with fewer days left is a problem. */
export const FEWEST_DAYS = 30;

export type HostStatus = {
  /** The node that its kubelet signs in as. Empty if it has no credentials. */
  readonly node: string;
  /** Empty where all is well. */
  readonly kubelet: string;
  readonly components: { readonly name: string; readonly fault: string }[];
  /** As this host's own member sees them. Null if it has none that answers. */
  readonly etcd: { readonly name: string; readonly healthy: boolean }[] | null;
  readonly certificates: HeldCertificate[];
  /** In seconds. Its own clock is the one by which its certificates expire. */
  readonly clock: number;
};

type HeldCertificate = {
  readonly file: string;
  readonly expires: string;
  /** False if a process still uses an older one. */
  readonly loaded: boolean;
  /** For one that is running out: why tsplay cannot renew it, or empty if it can. Null for any other. */
  readonly obstacle: string | null;
};

export async function askHostStatus(
  host: Asker,
  distribution: Distribution,
  cluster: Cluster | null,
  layout: Layout,
  timeout: number,
): Promise<HostStatus> {
  const isKubeadm = distribution.steps === 'kubeadm';
  const folder = cluster ? certificatesDir(cluster) : '/etc/kubernetes/pki';
  const wanted = { sysctls: [], modules: [], packages: [], hostNames: [], cni: false, proxy: false };
  const answers = await ask<string>(host, {
    user: sh`id -u`,
    ...kubeletQuestions(distribution),
    ...runningQuestions({ ...wanted, certificatesDir: folder, apiPort: cluster?.apiPort ?? 6443 }, isKubeadm),
    ...heldQuestions(distribution, layout),
    clock: sh`date +%s`,
  });
  if (answers.user?.out.trim() !== '0' || !answers.clock) throw new Unreadable("the host's state", NOT_ROOT);
  const running = readRunning(answers);
  const held = readHeld(answers, running.processes, clockIn(answers.clock));
  if (!held) throw new Unreadable('the certificates', 'the host did not list them');
  const verdicts = new Map(judge(held, distribution, FEWEST_DAYS).map((each) => [each.path, each]));
  const node = [...held.certificates.values()].map(nodeOf).find(Boolean) ?? '';

  const isControlPlane = isKubeadm && (running.manifests.size > 0 || !running.servesApi);
  const names = !isControlPlane
    ? []
    : cluster
      ? expectedComponents(running, cluster)
      : COMPONENTS.filter((name) => name !== 'etcd' || running.manifests.has(name));
  const questions = [...running.processes].map(
    ([name, { words }]) => [name, healthQuestion(name, words, timeout)] as const,
  );
  const health = questions.length > 0 ? await ask(host, Object.fromEntries(questions)) : {};
  const faultOf = (name: (typeof COMPONENTS)[number]): string => {
    const answer = health[name];
    if (!answer) return running.manifests.has(name) ? 'not running' : 'missing';
    return answer.rc === 0 ? '' : `not healthy: ${unhealthyBecause(answer)}`;
  };
  const listsEtcd = cluster && !hasExternalEtcd(cluster) && health.etcd?.rc === 0;
  const members = listsEtcd
    ? await askStackedEtcd(host, etcdClient({ ...cluster, kubectl: ['kubectl'] }, timeout))
    : null;
  return {
    node,
    kubelet: isKubeadm && node ? kubeletFault(readKubelet(answers as KubeletAnswers, true), running) : '',
    components: names.map((name) => ({ name, fault: faultOf(name) })),
    etcd: members?.map(({ name, peerUrl, healthy }) => ({ name: name || peerUrl, healthy })) ?? null,
    certificates: [...held.certificates].map(([file, certificate]) => {
      const verdict = verdicts.get(file);
      return {
        ...{ file, expires: new Date(endOf(certificate) * 1000).toISOString() },
        loaded: verdict?.state !== 'unloaded',
        obstacle: verdict && isRunningOut(verdict) ? verdict.obstacle : null,
      };
    }),
    clock: held.now,
  };
}
