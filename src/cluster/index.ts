import { adoptModules } from './adopt/modules.js';
import { etcdModules } from './etcd/index.js';
import { artifactsForSite, artifactsMissing, artifactsVerify, artifactsWanted } from './modules/artifacts.js';
import { componentProcess, componentWait } from './modules/component-wait.js';
import { containerdPull, containerdVerify, containerdWait } from './modules/containerd.js';
import { nodeDrain } from './modules/drain.js';
import { clusterHealth, hostHealth } from './modules/health.js';
import { kubeletBlame, kubeletWait, nodeWait } from './modules/kubelet-wait.js';
import { nodeObserve } from './modules/observe.js';
import { applyConfirm, clusterDifferences, planCluster, planNode } from './modules/plan.js';
import { clusterSettings, nodePreflight } from './modules/preflight.js';
import { proxyUse } from './modules/proxy.js';
import { removalBegin, removalContact, removalHosts, removalPlan } from './modules/removal.js';
import { runtimeChanges } from './modules/runtime.js';
import { clusterShare } from './modules/shared.js';
import { clusterAsk, clusterStatus } from './modules/status.js';
import { controlPlaneSpare, nodeChanges } from './modules/turn.js';
import { registryCheck } from './registry-check/module.js';
import { defaultsLayer, earlyFacts } from './settings/defaults.js';
import { TABLE } from './settings/table.js';
import { upgradeCheck } from './upgrade/module.js';
import { addonsModules } from './upkeep/addons/modules.js';
import { backupModules } from './upkeep/backup/modules.js';
import { certificatesModules } from './upkeep/certificates/modules.js';
import { imagesModules } from './upkeep/images/modules.js';
import { patchModules } from './upkeep/patch/modules.js';
import { resetModules } from './upkeep/reset/modules.js';

export const clusterExtension = {
  modules: [
    ...[clusterAsk, clusterStatus, nodeObserve, clusterSettings, nodePreflight, clusterDifferences, upgradeCheck],
    ...[artifactsWanted, artifactsMissing, artifactsVerify, artifactsForSite],
    ...[runtimeChanges, registryCheck, containerdWait, containerdVerify, containerdPull],
    ...[removalBegin, removalHosts, removalContact, removalPlan, nodeDrain],
    ...[planNode, planCluster, applyConfirm, nodeChanges, controlPlaneSpare, clusterShare, proxyUse],
    ...[componentProcess, componentWait, kubeletWait, kubeletBlame, nodeWait, hostHealth, clusterHealth],
    ...etcdModules,
    ...adoptModules,
    ...certificatesModules,
    ...backupModules,
    ...addonsModules,
    ...imagesModules,
    ...patchModules,
    ...resetModules,
  ],
  defaults: defaultsLayer(TABLE),
  earlyFacts: earlyFacts(TABLE),
};
