import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { archivePath, recordImage, recordList } from '../../../src/cluster/upkeep/images/bundle.js';
import { fullName } from '../../../src/cluster/upkeep/images/names.js';
import { planImages } from '../../../src/cluster/upkeep/images/plan.js';
import { storeIn } from '../../../src/cluster/upkeep/images/store.js';
import { workspace } from '../../support/cli.js';
import { planMember, RECORDED_AT } from '../situation.js';

vi.setSystemTime(RECORDED_AT);

const [PAUSE, APP] = ['registry.lab.test:5000/pause:3.10.1', 'docker.io/library/app:1'];
const artifact_dir = workspace({});
mkdirSync(join(artifact_dir, 'images/amd64'), { recursive: true });
recordList(artifact_dir, '1.34.3', [PAUSE]);
for (const name of [PAUSE, APP]) {
  const path = archivePath(artifact_dir, 'amd64', name);
  writeFileSync(path, '');
  recordImage({ name, path, digest: 'sha256:aa', id: 'sha256:bb', sha256: '' });
}

const OURS = 'io.cri-containerd.pinned=pinned,tsplay/pinned=1';
const listing = (rows: string[]) => ({
  rc: 0,
  out: ['REF TYPE DIGEST SIZE PLATFORMS LABELS', ...rows].join('\n'),
  err: '',
});
const row = (name: string, labels = OURS, digest = 'aa') => `${name} type sha256:${digest} 1 MiB linux/amd64 ${labels}`;

function plan(rows: string[], vars = {}) {
  const { situation } = planMember({ artifact_dir, artifact_images: true, ...vars });
  const found = planImages(situation, storeIn(listing(rows)));
  return { ...found, load: found.load.map(({ name }) => name) };
}

test('an image is loaded if it is missing or another, and pinned', () => {
  const extra = { artifact_extra_images: ['app:1'] };
  expect(plan([row(PAUSE), row(APP)], extra)).toEqual({ load: [], pin: [], unpin: [], lacking: [] });
  expect(plan([row(PAUSE)], extra)).toMatchObject({ load: [APP], pin: [APP] });
  expect(plan([row(PAUSE), row(APP, OURS, 'cc')], extra).load).toEqual([APP]);
});

test("one that is taken out is unpinned, but not someone else's, nor the sandbox image", () => {
  const rows = [row(PAUSE), row(APP), row('a.test/theirs:1', 'io.cri-containerd.pinned=pinned')];
  expect(plan(rows).unpin).toEqual([{ name: APP, staysPinned: false }]);
  expect(plan(rows, { artifact_images: false }).unpin).toEqual([
    { name: PAUSE, staysPinned: true },
    { name: APP, staysPinned: false },
  ]);
});

test('what the bundle lacks is named, and a list that cannot be read is not an empty one', () => {
  expect(plan([row(PAUSE)], { artifact_extra_images: ['a.test/b'] }).lacking).toEqual(['a.test/b:latest for amd64']);
  expect(() => storeIn({ rc: 0, out: '', err: '' })).toThrow('could not read');
});

test.each([
  ['user/app', 'docker.io/user/app:latest'],
  ['localhost/app:1', 'localhost/app:1'],
  ['a.test:5000/b', 'a.test:5000/b:latest'],
  ['index.docker.io/app:1@sha256:ab', 'docker.io/library/app@sha256:ab'],
])('%s is %s to containerd', (name, full) => expect(fullName(name)).toBe(full));
