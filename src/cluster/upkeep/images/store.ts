// The images in a node's containerd.
import { type Script, sh } from '../../../transport/script.js';
import { HOST_PATHS } from '../../host-paths.js';
import { type Answer, linesOf, parsed } from '../../observe/answers.js';
import { isBefore } from '../../version.js';

/** Present while the node may have an image that tsplay pinned. */
export const IMAGES_MARKER = '/var/lib/tsplay/images';

/** The kubelet's garbage collection passes over an image with the first label. The second says that tsplay set it. */
export const PINNED = 'io.cri-containerd.pinned';
export const OUR_PIN = 'tsplay/pinned';

export const CTR = sh`ctr --address ${HOST_PATHS.containerd_socket} --namespace k8s.io`;

export const LIST_IMAGES: Script = sh`[ -S ${HOST_PATHS.containerd_socket} ] && timeout 300 ${CTR} images list`;

export interface StoredImage {
  readonly digest: string;
  readonly pinned: boolean;
  readonly ours: boolean;
}

/** By name. The kubelet's side of containerd adds each image again under its ID. */
export type Store = ReadonlyMap<string, StoredImage>;

export function storeIn(answer: Answer): Store {
  const what = "containerd's images";
  const [head = '', ...rows] = linesOf(answer, what);
  return parsed(what, 'what ctr prints', () => {
    const cells = rows.map((row) => /^(\S+) +\S+ +(\w+:[0-9a-f]+) (.*)$/.exec(row));
    if (!/^REF +TYPE +DIGEST /.test(head) || cells.includes(null)) return undefined;
    return new Map(
      cells.map((each) => {
        const [, name = '', digest = '', rest = ''] = each ?? [];
        const labels = rest.split(/[ ,]/);
        return [name, { digest, pinned: labels.includes(`${PINNED}=pinned`), ours: labels.includes(`${OUR_PIN}=1`) }];
      }),
    );
  });
}

export function heedsPins(version: string): boolean {
  return !isBefore(version, isBefore(version, '1.7') ? '1.6.25' : '1.7.10');
}
