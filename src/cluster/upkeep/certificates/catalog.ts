// The certificates that each distribution makes: who signs each, who reads it, and how it is renewed.
import type { Distribution } from '../../distributions.js';
import type { Component } from '../../observe/running.js';
import type { Held } from './held.js';

export type Kind =
  | { readonly kind: 'authority' }
  /** `name` is the one for "kubeadm certs renew", and `ca` a path with no ending. */
  | { readonly kind: 'kubeadm'; readonly name: string; readonly ca: string; readonly holder?: Component }
  | { readonly kind: 'kubelet' | 'etcd client' | 'k3s' };

export type Known = Kind & { readonly path: string };

const IN_FOLDER: readonly (readonly [file: string, ca: string, holder?: Component])[] = [
  ['etcd/server', 'etcd/ca', 'etcd'],
  ['etcd/peer', 'etcd/ca'],
  ['etcd/healthcheck-client', 'etcd/ca'],
  ['apiserver', 'ca', 'kube-apiserver'],
  ['apiserver-etcd-client', 'etcd/ca', 'kube-apiserver'],
  ['apiserver-kubelet-client', 'ca', 'kube-apiserver'],
  ['front-proxy-client', 'front-proxy-ca', 'kube-apiserver'],
];

const KUBECONFIGS: readonly (readonly [name: string, holder?: Component])[] = [
  ['controller-manager.conf', 'kube-controller-manager'],
  ['scheduler.conf', 'kube-scheduler'],
  ['admin.conf'],
  ['super-admin.conf'],
];

/** Those that every release makes. Others beside them may be left from an earlier one, and are then never renewed. */
const K3S_LEAVES = [
  ...['client-admin', 'client-auth-proxy', 'client-controller', 'client-scheduler'].map((name) => `server/tls/${name}`),
  ...['client-kube-apiserver', 'serving-kube-apiserver'].map((name) => `server/tls/${name}`),
  ...['client', 'server-client', 'peer-server-client'].map((name) => `server/tls/etcd/${name}`),
  ...['agent/client-kubelet', 'agent/serving-kubelet'],
];
const K3S_AUTHORITIES = ['server-ca', 'client-ca', 'request-header-ca', 'etcd/server-ca', 'etcd/peer-ca'];

function ofKubeadm({ folder, etcdClient, kubeletFiles }: Held, distribution: Distribution): Known[] {
  const kubelet: Known = { kind: 'kubelet', path: kubeletFiles[0] ?? distribution.kubelet_kubeconfig };
  if (!folder) return [kubelet];
  const own: Known[] = [
    ...['ca', 'front-proxy-ca', 'etcd/ca'].map((file): Known => ({ kind: 'authority', path: `${folder}/${file}.crt` })),
    ...IN_FOLDER.map(
      ([file, ca, holder]): Known => ({
        ...{ kind: 'kubeadm', path: `${folder}/${file}.crt`, name: file.replace('/', '-') },
        ...{ ca: `${folder}/${ca}`, holder },
      }),
    ),
    ...KUBECONFIGS.map(
      ([name, holder]): Known => ({
        ...{ kind: 'kubeadm', path: `${distribution.config_dir}/${name}`, name },
        ...{ ca: `${folder}/ca`, holder },
      }),
    ),
    kubelet,
  ];
  return own.some(({ path }) => path === etcdClient.path)
    ? own
    : [...own, { kind: 'etcd client', path: etcdClient.path }];
}

/** Only those that the host has. */
export function knownIn(held: Held, distribution: Distribution): Known[] {
  const { steps, data_dir } = distribution;
  const all: Known[] =
    steps === 'kubeadm'
      ? ofKubeadm(held, distribution)
      : [
          ...K3S_AUTHORITIES.map((name): Known => ({ kind: 'authority', path: `${data_dir}/server/tls/${name}.crt` })),
          ...K3S_LEAVES.map((name): Known => ({ kind: 'k3s', path: `${data_dir}/${name}.crt` })),
        ];
  return all.filter(({ path }) => held.certificates.has(path));
}
