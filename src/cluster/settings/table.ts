import { ADOPT } from '../adopt/settings.js';
import { etcdSettings } from '../etcd/settings.js';
import { ADDONS } from '../upkeep/addons/settings.js';
import { BACKUP } from '../upkeep/backup/settings.js';
import { CERTIFICATES } from '../upkeep/certificates/settings.js';
import { ENDPOINT } from '../upkeep/endpoint/settings.js';
import { IMAGES } from '../upkeep/images/settings.js';
import { PATCH } from '../upkeep/patch/settings.js';
import { RESET } from '../upkeep/reset/settings.js';
import { API_SERVER } from './api-server.js';
import { FETCH, SOURCES, VERSIONS } from './binaries.js';
import { CONTAINERD } from './containerd.js';
import { CLUSTER, IDENTITY } from './kubernetes.js';
import { APPLY, DRAIN, JOB, REMOVAL, UPGRADE } from './lifecycle.js';
import { K3S, KUBEADM, NODE, OS, PREFLIGHT } from './node.js';
import { PROXY } from './proxy.js';
import type { Entries } from './setting.js';

/** Every setting of the bundled roles, under the headings of the reference. */
export const SECTIONS: Readonly<Record<string, Entries>> = {
  'The cluster': CLUSTER,
  Nodes: { ...IDENTITY, ...NODE },
  'containerd and registries': CONTAINERD,
  Proxy: PROXY,
  'The OS': OS,
  Preflight: PREFLIGHT,
  Binaries: { ...VERSIONS, ...SOURCES, ...FETCH },
  kubeadm: KUBEADM,
  'Audit logging, OIDC and encryption': API_SERVER,
  'k3s and k8e': K3S,
  'Applying, upgrading and removing': { ...APPLY, ...UPGRADE, ...REMOVAL, ...DRAIN },
  'The endpoint': ENDPOINT,
  Certificates: CERTIFICATES,
  Backups: BACKUP,
  'Add-ons': ADDONS,
  'Offline images': IMAGES,
  Patching: PATCH,
  Resetting: RESET,
  etcd: etcdSettings.settings,
  Adopting: ADOPT,
  'For playbooks of your own': JOB,
};

export const TABLE: Entries = Object.assign({}, ...Object.values(SECTIONS));
