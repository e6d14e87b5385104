// What a restore reads in a static pod's manifest.
import { posix } from 'node:path';
import type { Dict, Value } from '../../../document/value.js';
import { textAt, valueAt } from '../../observe/documents.js';
import { flagsIn } from '../../observe/kubelet.js';

const listAt = (value: Value | undefined, ...keys: string[]): Value[] => [valueAt(value, ...keys) ?? []].flat();

const containerIn = (manifest: Dict): Value | undefined => listAt(manifest, 'spec', 'containers')[0];

export const imageIn = (manifest: Dict): string => textAt(containerIn(manifest), 'image');

export function flagIn(manifest: Dict, name: string): string {
  const words = ['command', 'args'].flatMap((key) => listAt(containerIn(manifest), key)).map(String);
  return flagsIn(words)[name] ?? '';
}

/** Where the host has what a container sees at `path`. Undefined if no mount holds it. */
export function throughMounts(
  path: string,
  mounts: readonly { mountPath: string; hostPath: string }[],
): string | undefined {
  const [mount] = mounts
    .filter(({ mountPath, hostPath }) => hostPath && `${path}/`.startsWith(posix.join(mountPath, '/')))
    .toSorted((a, b) => b.mountPath.length - a.mountPath.length);
  return mount && posix.resolve(mount.hostPath, posix.relative(mount.mountPath, path));
}

/** The host's path for the one that a flag names. Empty if there is no such flag. */
export function hostPathOf(manifest: Dict, flag: string): string {
  const path = flagIn(manifest, flag);
  const volumes = listAt(manifest, 'spec', 'volumes');
  const mounts = listAt(containerIn(manifest), 'volumeMounts').map((mount) => {
    const volume = volumes.find((each) => textAt(each, 'name') === textAt(mount, 'name'));
    return { mountPath: textAt(mount, 'mountPath'), hostPath: textAt(volume, 'hostPath', 'path') };
  });
  return path && (throughMounts(path, mounts) ?? path);
}
