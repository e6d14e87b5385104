// Audit logging, OIDC and encryption at rest, as the flags, mounts and files that each takes.
import { dirname } from 'node:path';
import type { Dict } from '../../document/value.js';
import { tidyPem, withoutKeys } from '../certificates.js';
import { API_FILES } from '../host-paths.js';
import { isEmpty } from '../plan/merge.js';
import type { Settings } from '../settings/groups.js';
import type { ReadFile } from '../settings/registries.js';

export const AUDIT_POLICY = `${API_FILES}/audit-policy.json`;
export const OIDC_CA = `${API_FILES}/oidc-ca.crt`;
export const ENCRYPTION = `${API_FILES}/encryption.json`;

export const SETTING_OF_FILE: Readonly<Record<string, keyof Settings>> = {
  [AUDIT_POLICY]: 'audit_policy',
  [OIDC_CA]: 'oidc',
  [ENCRYPTION]: 'encryption_secret',
};

const volume = (path: string): Dict => ({ hostPath: path, mountPath: path, pathType: 'DirectoryOrCreate' });
const READS_FILES = { 'tsplay-files': { ...volume(API_FILES), readOnly: true } };

/** Keyed parts of the ClusterConfiguration. Encryption can be on with no secret declared, while it is being turned off. */
export function apiServerLayers(
  { audit_policy, audit_log_path, oidc, encryption_secret, control_plane_vip }: Settings,
  encrypts: boolean = encryption_secret !== '',
): [keyof Settings, Dict][] {
  const layers: [keyof Settings, Dict][] = [];
  const add = (setting: keyof Settings, extraArgs: Dict, extraVolumes: Dict = {}): void => {
    layers.push([setting, { apiServer: { extraArgs, extraVolumes } }]);
  };
  if (!isEmpty(audit_policy)) {
    const rotation = { 'audit-log-maxage': '30', 'audit-log-maxbackup': '10', 'audit-log-maxsize': '100' };
    add('audit_policy', { 'audit-policy-file': AUDIT_POLICY, ...rotation }, READS_FILES);
    add('audit_log_path', { 'audit-log-path': audit_log_path }, { 'tsplay-audit': volume(dirname(audit_log_path)) });
  }
  if (oidc) {
    const { ca, ca_file, ...named } = oidc;
    const flags = Object.entries(named).map(([key, value]) => [`oidc-${key.replaceAll('_', '-')}`, value]);
    add('oidc', Object.fromEntries(flags));
    if (ca || ca_file) add('oidc', { 'oidc-ca-file': OIDC_CA }, READS_FILES);
  }
  if (encrypts) add('encryption_secret', { 'encryption-provider-config': ENCRYPTION }, READS_FILES);
  if (control_plane_vip) layers.push(['control_plane_vip', { apiServer: { certSANs: { [control_plane_vip]: true } } }]);
  return layers;
}

/** By path. That for encryption depends on the stage of its rollout, and is not among them. */
export function apiServerFiles({ audit_policy, oidc }: Settings, readFile: ReadFile): Record<string, string> {
  const policy = { apiVersion: 'audit.k8s.io/v1', kind: 'Policy', ...audit_policy };
  const ca = oidc?.ca || (oidc?.ca_file && readFile(oidc.ca_file));
  return {
    ...(!isEmpty(audit_policy) && { [AUDIT_POLICY]: `${JSON.stringify(policy, undefined, 2)}\n` }),
    ...(ca && { [OIDC_CA]: `${withoutKeys(tidyPem(ca))}\n` }),
  };
}
