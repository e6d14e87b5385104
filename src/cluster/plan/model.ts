import type { Value } from '../../document/value.js';
import type { Distribution } from '../distributions.js';
import type { Cluster } from '../observe/cluster.js';
import type { Host } from '../observe/host.js';
import type { Component } from '../observe/running.js';
import type { Declared } from '../settings/declared.js';
import type { Settings } from '../settings/groups.js';
import type { PREFLIGHT_CHECKS } from '../settings/node.js';
import type { Membership } from './membership.js';

/** What was found about one host and its cluster. */
export interface Observed {
  readonly distribution: Distribution;
  /** Null if there is none yet. */
  readonly cluster: Cluster | null;
  readonly host: Host;
  readonly membership: Membership;
}

/** The other hosts of the run, as far as one host's plan depends on them. */
export interface Run {
  /** The host that would create the cluster. Empty if there is a cluster, or no such host in the run. */
  readonly founder: string;
  /** The hosts of the run that are, or are to be, the node of this name or address. */
  withName(name: string): readonly string[];
  withAddress(address: string): readonly string[];
  /** The members among the run's control-plane hosts, in the inventory's order. */
  readonly controlPlane: readonly { readonly host: string; readonly version: string; readonly upgrading: boolean }[];
  /** The run's control-plane hosts, be they members or about to join. */
  readonly planes: readonly Observed[];
  /** How this host reaches an external etcd, once it has been made a client. */
  readonly etcdClient: { endpoints: string[]; caFile: string; certFile: string; keyFile: string } | null;
}

export interface Situation extends Observed {
  readonly declared: Declared;
  readonly run: Run;
}

export type Member = Situation & { readonly cluster: Cluster };

/** A declared value that is not the one which runs. The table says how a change of its setting takes effect. */
export type Difference = {
  /** Null for what every member needs, such as a running kubelet. */
  readonly setting: keyof Settings | 'node_name' | 'node_ip' | null;
  /** The part of the setting, in the words of the program that holds it. */
  readonly key: string;
  readonly of: 'cluster' | 'node';
  readonly declared: Value;
  /** Null if it runs without one. */
  readonly running: Value;
  /** What holds it, if it is one that only "tsplay apply" closes. */
  readonly component?: Component | 'kubelet' | 'kube-proxy' | 'os' | 'cni' | 'node' | 'rollout';
  /** The way out, if it cannot be closed though its setting can change. */
  readonly refusal?: string;
};

/** A reason not to begin. One with a `check` can be left out through `preflight_skip`. */
export interface Refusal {
  readonly message: string;
  readonly check?: (typeof PREFLIGHT_CHECKS)[number];
}

export function refuseIf(condition: unknown, message: string, check?: Refusal['check']): Refusal[] {
  return condition ? [{ message, check }] : [];
}

/** The version of Kubernetes that new nodes get and upgrades lead to, without a "v". Empty if nothing gives one. */
export function releaseOf({ declared, cluster }: Pick<Situation, 'declared' | 'cluster'>): string {
  return declared.settings.kubernetes_version || cluster?.version || '';
}

/** k3s and k8e add a revision of their own to the version, as in 1.34.3+k3s1. */
export function withRevision(release: string, { name, steps }: Distribution): string {
  return steps === 'kubeadm' || release.includes('+') ? release : `${release}+${name}1`;
}
