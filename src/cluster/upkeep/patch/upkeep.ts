import { sh } from '../../../transport/script.js';
import { HOST_PATHS } from '../../host-paths.js';
import { parsed, textOf } from '../../observe/answers.js';
import { mappingIn } from '../../observe/documents.js';
import type { Host } from '../../observe/host.js';
import { bareRow } from '../../reconfigure/row.js';
import type { Upkeep } from '../upkeep.js';

export const PATCH_MARKER = HOST_PATHS.patch_marker;

export function isUnfinished({ upkeep: { patchMarker } }: Host): boolean {
  const text = patchMarker ? textOf(patchMarker, PATCH_MARKER) : '';
  return (
    text !== '' &&
    parsed(PATCH_MARKER, 'a marker of format 1', () => mappingIn(text, PATCH_MARKER).version === 1 || undefined)
  );
}

export const patchUpkeep: Upkeep = {
  questions: () => ({ patchMarker: sh`[ ! -e ${PATCH_MARKER} ] || cat ${PATCH_MARKER}` }),
  rows: ({ declared, host, membership }) =>
    membership.member && isUnfinished(host)
      ? [
          bareRow(declared.host, 'the patch run', 'cut off', 'finished', {
            component: 'node',
            action: 'drains, updates and reboots the node as far as is left, 1 at a time',
            phase: 'patch',
          }),
        ]
      : [],
};
