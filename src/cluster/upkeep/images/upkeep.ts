import { unlessFaulty } from '../../../document/diagnostic.js';
import type { Value } from '../../../document/value.js';
import { type Script, sh } from '../../../transport/script.js';
import { existing } from '../../observe/answers.js';
import { type Closing, type Row, refused } from '../../reconfigure/row.js';
import { readSome } from '../../settings/read.js';
import { group } from '../../settings/setting.js';
import type { Upkeep } from '../upkeep.js';
import { FILL, observedImagesPlan } from './plan.js';
import { IMAGES } from './settings.js';
import { IMAGES_MARKER, LIST_IMAGES } from './store.js';

const imageSettings = group(IMAGES);

export const imagesUpkeep: Upkeep = {
  questions(scope, _, { steps }): Record<string, Script> {
    if (steps !== 'kubeadm') return {};
    const isOn = unlessFaulty(() => readSome(imageSettings, ['artifact_images'], scope).artifact_images);
    const marked = sh`[ -e ${IMAGES_MARKER} ]`;
    return { imagesMarker: existing([IMAGES_MARKER]), images: isOn ? LIST_IMAGES : sh`${marked} && ${LIST_IMAGES}` };
  },

  rows(situation) {
    const plan = observedImagesPlan(situation);
    if (!plan) return [];
    const { declared, membership } = situation;
    const row = (key: string, running: Value, wanted: Value, closing: Closing): Row => ({
      host: declared.host,
      setting: declared.settings.artifact_extra_images.includes(key) ? 'artifact_extra_images' : 'artifact_images',
      ...{ key, running, declared: wanted, ...closing },
    });
    const live = (action: string): Closing => ({ component: 'images', action, phase: 'members' });
    const lacking = plan.lacking.map((what) => row(what, 'not in artifact_dir', 'loaded', refused('images', FILL)));
    // A new node gets its images as it joins.
    if (!membership.member) return lacking;
    const loaded = plan.load.map(({ name }) => name);
    return [
      ...lacking,
      ...loaded.map((name) => row(name, 'missing or another', 'loaded', live('loads it from artifact_dir'))),
      ...plan.pin.filter((name) => !loaded.includes(name)).map((name) => row(name, 'not pinned', 'pinned', live(''))),
      ...plan.unpin.map(({ name }) => row(name, 'pinned', 'not pinned', live(''))),
    ];
  },
};
