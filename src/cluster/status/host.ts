// What "tsplay status" asks of each host. It needs no API server.
import { basename } from 'node:path';
import { type Script, sh } from '../../transport/script.js';
import { certificatesIn } from '../certificates.js';
import type { Distribution } from '../distributions.js';
import { type Asker, ask, contentsIn, parsed, Unreadable } from '../observe/answers.js';
import { type Cluster, certificatesDir, hasExternalEtcd, NOT_ROOT } from '../observe/cluster.js';
import { type KubeletAnswers, kubeletQuestions, readKubelet } from '../observe/kubelet.js';
import { COMPONENTS, readRunning, runningQuestions } from '../observe/running.js';
import { askStackedEtcd, etcdClient } from '../observe/stacked-etcd.js';
import { healthQuestion, unhealthyBecause } from '../reconfigure/component-health.js';
import { expectedComponents, kubeletFault } from '../reconfigure/health.js';

export type HostStatus = {
  /** The node that its kubelet signs in as. Empty if it has no credentials. */
  readonly node: string;
  /** Empty where all is well. */
  readonly kubelet: string;
  readonly components: { readonly name: string; readonly fault: string }[];
  /** As this host's own member sees them. Null if it has none that answers. */
  readonly etcd: { readonly name: string; readonly healthy: boolean }[] | null;
  readonly certificates: { readonly file: string; readonly expires: string }[];
};

/** Only the certificates leave the host, and not the keys beside them. */
function certificateQuestion({ steps, data_dir, config_dir, kubelet_cert }: Distribution, folder: string): Script {
  const files =
    steps === 'kubeadm'
      ? sh`${folder}/*.crt ${folder}/etcd/*.crt ${config_dir}/*.conf`
      : sh`${data_dir}/server/tls/*.crt ${data_dir}/server/tls/etcd/*.crt`;
  return sh`for path in ${kubelet_cert} ${files}; do
  [ -f "$path" ] || continue
  case $path in *.conf) pem=$(sed -n 's/^ *client-certificate-data: *//p' "$path" | head -n 1 | base64 -d) ;; *) pem=$(cat "$path") ;; esac
  [ -z "$pem" ] || printf '%s\t%s\n' "$path" "$(printf '%s\n' "$pem" | sed -n '/-----BEGIN CERTIFICATE/,/-----END CERTIFICATE/p' | base64 -w 0)"
done`;
}

export async function askHostStatus(
  host: Asker,
  distribution: Distribution,
  cluster: Cluster | null,
  timeout: number,
): Promise<HostStatus> {
  const isKubeadm = distribution.steps === 'kubeadm';
  const folder = cluster ? certificatesDir(cluster) : '/etc/kubernetes/pki';
  const wanted = { sysctls: [], modules: [], packages: [], hostNames: [], cni: false, proxy: false };
  const answers = await ask<string>(host, {
    user: sh`id -u`,
    ...kubeletQuestions(distribution),
    ...runningQuestions({ ...wanted, certificatesDir: folder, apiPort: cluster?.apiPort ?? 6443 }, isKubeadm),
    certificates: certificateQuestion(distribution, folder),
  });
  if (answers.user?.out.trim() !== '0' || !answers.certificates) throw new Unreadable("the host's state", NOT_ROOT);
  const running = readRunning(answers);
  const certificates = [...contentsIn(answers.certificates, 'the certificates')].map(([file, pem]) => ({
    file,
    certificate: parsed(file, 'a certificate', () => certificatesIn(pem))[0],
  }));
  const node =
    certificates.flatMap(({ file, certificate }) =>
      basename(file).includes('kubelet') ? (/CN=system:node:(\S+)/.exec(certificate.subject)?.[1] ?? []) : [],
    )[0] ?? '';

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
    certificates: certificates.map(({ file, certificate }) => ({
      file,
      expires: new Date(certificate.validTo).toISOString(),
    })),
  };
}
