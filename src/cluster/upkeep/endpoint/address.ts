// Where a cluster's API servers are found, if the inventory gives no endpoint.
import type { Applied } from '../../observe/applied.js';

/**
 * Every node has this address, and needs no line in /etc/hosts for it. A host's own API server answers there until a
 * relay listens, which the kernel then prefers. It is not 127.0.0.1, where an API server must find itself.
 */
export const OWN_ADDRESS = '127.0.64.43';
export const OWN_ENDPOINT = `${OWN_ADDRESS}:6443`;

/** The virtual address that tsplay has put in the cluster's certificates, or empty text. */
export function recordedVip({ cluster }: Applied): string {
  return cluster?.find(({ setting }) => setting === 'control_plane_vip')?.path.at(-1) ?? '';
}
