import { DRAIN } from '../../settings/lifecycle.js';
import { group, STEERS, setting } from '../../settings/setting.js';
import { choice, several, textThat, wholeNumber } from '../../settings/shape.js';

export const PATCH = {
  patch_batch: setting({
    shape: wholeNumber(1),
    default: 1,
    description: 'How many workers `patch-nodes.yaml` drains and updates at a time.',
    effect: STEERS,
  }),
  patch_reboot: setting({
    shape: choice('if_needed', 'always', 'never'),
    default: 'if_needed',
    description: 'When a node is [rebooted](patching.md#when-a-node-is-rebooted).',
    effect: STEERS,
  }),
  patch_hold: setting({
    shape: several(textThat("a package's name, in which * stands for any text", /^[\w*][\w*.+-]*$/, 'nvidia-*')),
    default: [],
    description: 'More packages that keep their version. `*` stands for any text.',
    effect: STEERS,
  }),
  patch_timeout: setting({
    shape: wholeNumber(1),
    default: 3600,
    description: "Seconds for one node's package update, after which it is stopped.",
    effect: STEERS,
  }),
  patch_reboot_timeout: setting({
    shape: wholeNumber(1),
    default: 600,
    description: 'Seconds for a node to answer after a reboot.',
    effect: STEERS,
  }),
};

export const patchSettings = group({ ...PATCH, ...DRAIN });
