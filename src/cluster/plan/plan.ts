import type { Artifact } from '../artifact.js';
import type { Wish } from '../containerd/wishes.js';
import { hasExternalEtcd } from '../observe/cluster.js';
import { textAt, valueAt } from '../observe/documents.js';
import { firstRecords } from '../reconfigure/first-record.js';
import { planReconfigure, type ReconfigurePlan } from '../reconfigure/plan.js';
import type { Settings } from '../settings/groups.js';
import { OWN_ENDPOINT } from '../upkeep/endpoint/address.js';
import { hasOwnEndpoint, withEndpoint } from '../upkeep/endpoint/creation.js';
import { type EndpointPlan, planEndpoint, relayWarnings } from '../upkeep/endpoint/plan.js';
import { vipWarnings } from '../upkeep/endpoint/vip.js';
import { type ContainerdPlan, planContainerd } from './containerd.js';
import { addressDifferences, addressWarnings } from './dual-stack.js';
import { clusterDifferences, identityDifferences, joinedDifferences } from './fixed-settings.js';
import { type K3sPlan, k3sEndpoint, planK3s } from './k3s.js';
import { type KubeadmPlan, planKubeadm, usesEtcdGroup } from './kubeadm.js';
import { type Difference, releaseOf, type Situation } from './model.js';
import { type NodeObjectPlan, planNodeObject } from './node-object.js';
import { type OsPlan, planOs } from './os.js';
import { planRelay, type RelayPlan } from './reach.js';
import { planReadiness, type ReadinessPlan } from './readiness.js';
import { apiServerOf, notSkipped, refusals } from './refusals.js';
import type { Runtime, RuntimeFile } from './runtime-files.js';
import { planUpgrade, type UpgradePlan, versionDifferences } from './upgrade.js';
import { identityWarnings, listed } from './warnings.js';

/** What the steps are to do on one host. The roles see it as `node_plan`. */
export type Steps = {
  /** Every setting with its checked, final value. */
  readonly settings: Settings;
  readonly member: boolean;
  readonly control_plane: boolean;
  /** Whether this playbook leaves the host alone, since it is not a member. */
  readonly left_out: boolean;
  readonly release: string;
  readonly api_server: { host: string; port: number } | null;
  readonly artifacts: Artifact[];
  readonly os: OsPlan;
  /** Null under k3s and k8e, which bring their own. */
  readonly containerd: ContainerdPlan | null;
  /** Whether Kubernetes's binaries are installed, and whether a member's stopped kubelet is started. */
  readonly install: boolean;
  readonly start_kubelet: boolean;
  readonly kubeadm: KubeadmPlan | null;
  readonly k3s: K3sPlan | null;
  readonly join: JoinPlan;
  readonly pod_network: { readonly may_declare: string; readonly manifest: string };
  /** Null unless the node needs a relay from its loopback to the API servers. */
  readonly relay: RelayPlan | null;
  readonly endpoint: EndpointPlan;
  readonly node: NodeObjectPlan;
  readonly readiness: ReadinessPlan;
  readonly upgrade: UpgradePlan;
  readonly reconfigure: ReconfigurePlan;
  /** The records that a new node and a new cluster start with. Empty if there is nothing to record. */
  readonly applied: { readonly host: string; readonly cluster: string };
};

type JoinPlan = {
  readonly due: boolean;
  readonly founder: string;
  /** Where the API servers are reached from outside, and where kubeadm on this host finds them. */
  readonly endpoint: string;
  readonly discovery: string;
  /** Whether what an earlier join left must go first, and whether that includes a Node. */
  readonly reset: boolean;
  readonly delete_node: boolean;
  /** Whether the host is made a client of the etcd of the group "etcd". */
  readonly etcd_client: boolean;
  /** Says so if that etcd has other members than the API servers were given. */
  readonly etcd_warning: string;
};

export interface Plan {
  readonly steps: Steps;
  /** Every declared value that is not running, but for the runtime's files, which the roles' templates decide. */
  readonly differences: Difference[];
  /** Those of them that only "tsplay apply" closes, or that nothing does. */
  readonly left: Difference[];
  /** Why nothing may be changed. */
  readonly refusals: string[];
  /** About the differences that the steps leave, for the whole cluster and for this node. */
  readonly warnings: { readonly cluster: string[]; readonly node: string[] };
  /** Those of the node's warnings that are not about a difference. */
  readonly cautions: string[];
  /** The keys of containerd's config that the inventory declares. */
  readonly wishes: readonly Wish[];
  readonly runtime: Runtime & { readonly files: readonly RuntimeFile[] };
}

/** Compares what is declared with what was observed. It touches nothing. */
export function plan(situation: Situation): Plan {
  const { declared, cluster, host, membership } = situation;
  const { settings } = declared;
  const { member, name } = membership;
  const upgrade = planUpgrade(situation);
  const upgrading = settings.prepare_upgrade && upgrade.needed;
  const install = !member || settings.kubernetes_binaries_install;
  const containerd = host.containerd && planContainerd(situation, host.containerd);
  const k3s = host.k3s && planK3s(situation, host.k3s.files);
  const kubeadm = k3s ? null : planKubeadm(withEndpoint(situation));
  const endpoint = planEndpoint(situation);
  const node = planNodeObject(situation);
  const atCreation = clusterDifferences(situation);
  const atJoin = joinedDifferences(situation);
  const identity = [...identityDifferences(situation), ...addressDifferences(situation)];
  const version = versionDifferences(situation);
  const startsKubelet = member && !settings.prepare_members_only && !(host.kubelet.flags && host.kubelet.enabled);
  const reconfigure = planReconfigure(situation);
  // The steps start a stopped kubelet, wait for a node that is not Ready, and give an upgraded node its patches.
  const drift = reconfigure.differences.filter(
    ({ setting, component, running }) =>
      !(
        component === 'kubelet' &&
        setting === null &&
        (running === 'NotReady' || (running === 'stopped' && startsKubelet))
      ) && !(upgrading && setting === 'kubeadm_patches'),
  );
  const cautions = [
    ...addressWarnings(situation),
    ...relayWarnings(situation),
    ...vipWarnings(situation),
    ...(containerd?.warnings ?? []),
  ];
  const noRuntime = { found: new Map(), programs: [], unsettled: false, batch: 0 };
  return {
    steps: {
      settings,
      member,
      control_plane: declared.isControlPlane,
      left_out: settings.prepare_members_only && !member,
      release: releaseOf(situation),
      api_server: member ? null : apiServerOf(situation),
      artifacts: [
        ...(containerd?.artifacts ?? []),
        ...((install || upgrading ? (k3s ?? kubeadm)?.artifacts : []) ?? []),
        ...(settings.prepare_apply && reconfigure.plan.installs_cni && kubeadm ? [kubeadm.cni] : []),
        ...settings.prepare_extra_artifacts,
      ],
      os: planOs(situation),
      containerd: containerd?.plan ?? null,
      install,
      start_kubelet: startsKubelet,
      kubeadm: kubeadm?.plan ?? null,
      k3s: k3s?.plan ?? null,
      join: planJoin(situation),
      pod_network: {
        // Not "is the cluster new": a run may have been cut off between its creation and its network.
        may_declare:
          settings.pod_network === 'builtin' &&
          cluster &&
          !cluster.podNetwork &&
          !cluster.nodes.some(({ ready }) => ready)
            ? textAt(cluster.configuration, 'networking', 'podSubnet')
            : '',
        manifest: declared.manifest,
      },
      relay: planRelay(situation),
      endpoint: endpoint.plan,
      node: node.plan,
      readiness: planReadiness(situation, (startsKubelet && !k3s) || containerd?.plan.healthy === false),
      upgrade,
      reconfigure: reconfigure.plan,
      applied: firstRecords(situation),
    },
    differences: [
      ...atCreation,
      ...atJoin,
      ...identity,
      ...version,
      ...(containerd?.differences ?? []),
      ...node.differences,
      ...reconfigure.differences,
    ],
    left: [...atCreation, ...atJoin, ...identity, ...version, ...drift],
    refusals: notSkipped(situation, [
      ...refusals(situation),
      ...endpoint.refusals,
      ...((k3s ?? containerd)?.refusals ?? []),
    ]),
    warnings: {
      cluster: listed(
        'These settings take effect only when a cluster is created, and this one has others:',
        atCreation,
      ),
      node: [
        ...(member && !membership.node?.ready && settings.cluster_must_exist
          ? [`${name} is a member of the cluster, but is not Ready.`]
          : []),
        ...identityWarnings(situation, identity),
        ...listed(`These settings take effect only when a node joins, and ${name} has others:`, atJoin),
        ...listed('This playbook leaves these differences. "tsplay plan" says what closing them takes:', drift),
        ...(settings.prepare_members_only ? [] : version).map(
          ({ declared: wanted, running }) =>
            `${name} runs Kubernetes ${running}, and kubernetes_version is ${wanted}. playbooks/upgrade-cluster.yaml changes a member's version.`,
        ),
        ...cautions,
      ],
    },
    cautions,
    wishes: containerd?.wishes ?? [],
    runtime: { ...((k3s ?? containerd)?.runtime ?? noRuntime), files: k3s?.plan.files ?? containerd?.files ?? [] },
  };
}

function planJoin(situation: Situation): JoinPlan {
  const { declared, cluster, host, membership, distribution, run } = situation;
  const known = [valueAt(cluster?.configuration, 'etcd', 'external', 'endpoints') ?? []].flat().toSorted().join(', ');
  const actual = run.etcdClient?.endpoints.toSorted().join(', ');
  return {
    due: !membership.member || membership.unfinished,
    founder: run.founder,
    endpoint: host.k3s ? k3sEndpoint(situation) : (cluster?.endpoint ?? ''),
    discovery: hasOwnEndpoint(situation) ? OWN_ENDPOINT : (cluster?.endpoint ?? ''),
    reset: membership.needsReset,
    delete_node: membership.needsReset && membership.node !== null,
    // Only create-cluster renews a member's certificate, so that add-node needs no SSH to the hosts of etcd.
    etcd_client:
      declared.isControlPlane &&
      usesEtcdGroup(situation) &&
      !(membership.member && declared.settings.cluster_must_exist),
    etcd_warning:
      cluster && hasExternalEtcd(cluster) && actual && actual !== known
        ? `The members of etcd are ${actual}, but the cluster was created for ${known}. Change etcd.external.endpoints in the ` +
          `ConfigMap kube-system/kubeadm-config, and --etcd-servers in ${distribution.control_plane_state} on each control-plane host.`
        : '',
  };
}
