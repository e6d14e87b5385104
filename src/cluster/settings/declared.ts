import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { expandHome } from '../../template/search.js';
import type { Scope } from '../../template/template.js';
import { sourcesOf } from '../foreign/translate.js';
import { apiServerFiles } from '../reconfigure/api-server.js';
import { definitionOf } from './diagnose.js';
import { declaredFileReader, findDeclaredFile } from './files.js';
import { nodeSettings, type Settings } from './groups.js';
import { hostsIn } from './kubernetes.js';
import { readSettings } from './read.js';
import { type Registry, registryOf } from './registries.js';
import { isUnset } from './shape.js';

/** All that the inventory and the playbook say about one host. */
export interface Declared {
  readonly host: string;
  readonly settings: Settings;
  readonly registries: readonly Registry[];
  /** The texts of the API server's files, by their path on the host. */
  readonly apiFiles: Readonly<Record<string, string>>;
  /** The default is only for new nodes, so it counts for a member only if it is declared. */
  readonly namesCniVersion: boolean;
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

export const namesCniVersion = (scope: Scope): boolean =>
  ['cni_plugins_version', ...sourcesOf('cni_plugins_version')].some(
    (name) => definitionOf(name, scope) && !isUnset(scope.get(name)),
  );

export function declaredIn(scope: Scope): Declared {
  const settings = readSettings(nodeSettings, scope);
  const host = String(scope.get('inventory_hostname'));
  const controlPlaneHosts = hostsIn(scope, 'kube_control_plane');
  const readFile = declaredFileReader(scope);
  return {
    host,
    settings,
    registries: settings.registries.map((entry) => registryOf(entry, readFile)),
    apiFiles: apiServerFiles(settings, readFile),
    namesCniVersion: namesCniVersion(scope),
    controlPlaneHosts,
    isControlPlane: controlPlaneHosts.includes(host),
    isWorker: [scope.get('group_names')].flat().includes('kube_node'),
    manifest: (settings.pod_network_manifest && findDeclaredFile(settings.pod_network_manifest, scope)) || '',
    networkPlugin: String(scope.get('kube_network_plugin') || 'cni'),
    artifactRoot: artifactRootOf(settings),
    canGet: (path) => settings.artifact_download || existsSync(path),
  };
}
