import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { expandHome } from '../../template/search.js';
import type { Scope } from '../../template/template.js';
import { declaredFileReader, findDeclaredFile } from './files.js';
import { nodeSettings, type Settings } from './groups.js';
import { hostsIn } from './kubernetes.js';
import { readSettings } from './read.js';
import { type Registry, registryOf } from './registries.js';

/** All that the inventory and the playbook say about one host. */
export interface Declared {
  readonly host: string;
  readonly settings: Settings;
  readonly registries: readonly Registry[];
  readonly controlPlaneHosts: readonly string[];
  readonly isControlPlane: boolean;
  readonly isWorker: boolean;
  /** The full path of `pod_network_manifest`, or empty text. */
  readonly manifest: string;
  /** Kubespray's `kube_network_plugin`. */
  readonly networkPlugin: string;
  /** The folder of the binaries, and whether a file in it can be had: it is there, or may be downloaded. */
  readonly artifactRoot: string;
  canGet(path: string): boolean;
}

/** The variables whose values shape a plan. */
export const DECLARED_VARIABLES: readonly string[] = [...Object.keys(nodeSettings.settings), 'kube_network_plugin'];

export function artifactRootOf({
  artifact_dir,
  artifact_cache_dir,
}: Pick<Settings, 'artifact_dir' | 'artifact_cache_dir'>): string {
  return resolve(expandHome(artifact_dir || artifact_cache_dir));
}

export function declaredIn(scope: Scope): Declared {
  const settings = readSettings(nodeSettings, scope);
  const host = String(scope.get('inventory_hostname'));
  const controlPlaneHosts = hostsIn(scope, 'kube_control_plane');
  const readFile = declaredFileReader(scope);
  return {
    host,
    settings,
    registries: settings.registries.map((entry) => registryOf(entry, readFile)),
    controlPlaneHosts,
    isControlPlane: controlPlaneHosts.includes(host),
    isWorker: [scope.get('group_names')].flat().includes('kube_node'),
    manifest: (settings.pod_network_manifest && findDeclaredFile(settings.pod_network_manifest, scope)) || '',
    networkPlugin: String(scope.get('kube_network_plugin') || 'cni'),
    artifactRoot: artifactRootOf(settings),
    canGet: (path) => settings.artifact_download || existsSync(path),
  };
}
