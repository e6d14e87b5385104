import { readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { afterAll, expect, test } from 'vitest';
import { runAndBreak, WAYS } from '../support/break.js';
import { playOf } from '../support/play.js';
import { proxyHost } from '../support/proxy.js';
import { eventually, remoteProject } from '../support/remote.js';
import { startSshd } from '../support/sshd.js';

// `npm run test:faults` raises the count. It then goes through every round trip, in every way, before it repeats one.
const CUTS = Number(process.env.TSPLAY_FAULT_CUTS ?? 10);
const SEED = Number(process.env.TSPLAY_FAULT_SEED ?? 1);

const FILES = ['main.conf', 'big.bin', 'a.conf', 'b.conf', 'lines.conf'];
const PLAY = playOf(
  `
- { template: { src: main.hbs, dest: "{{ dir }}/etc/main.conf" }, notify: reload }
- { copy: { src: "big-{{ version }}.bin", dest: "{{ dir }}/etc/big.bin" }, notify: reload }
- meta: flush_handlers
- { copy: { content: "{{ item }} {{ version }}\\n", dest: "{{ dir }}/etc/{{ item }}.conf" }, loop: [a, b], notify: reload }
- { lineinfile: { path: "{{ dir }}/etc/lines.conf", regexp: ^version, line: "version {{ version }}" }, notify: reload }`,
  `lock: app
handlers:
  - { name: reload, shell: 'cd {{ dir }}/etc && cat ${FILES.join(' ')} > ../loading.$$ && mv ../loading.$$ ../loaded', notify: announce }
  - { name: announce, shell: 'cp {{ dir }}/loaded {{ dir }}/announced' }`,
);
const contents = (version) => [
  `main ${version}\n`,
  version.repeat(100_000),
  `a ${version}\n`,
  `b ${version}\n`,
  `keep\nversion ${version}\n`,
];

const sshd = await startSshd({ hosts: 1 });
const proxy = await proxyHost(sshd);
afterAll(() => Promise.all([proxy.stop(), sshd.stop()]));

const { dir, play, read } = remoteProject(PLAY, [proxy.hostVars], {
  'templates/main.hbs': 'main {{ version }}\n',
  'files/big-new.bin': contents('new')[1],
  'etc/main.conf': '',
  'group_vars/all.yaml': 'version: new',
});

function putOldBack() {
  FILES.forEach((name, index) => void writeFileSync(join(dir, 'etc', name), contents('old')[index]));
  for (const name of ['loaded', 'announced']) writeFileSync(join(dir, name), contents('old').join(''));
  rmSync(join(dir, 'state'), { recursive: true, force: true });
  proxy.roundTrips = 0;
}

putOldBack();
await play();
const trips = proxy.roundTrips;
const every = Array.from({ length: trips }, (_, index) => WAYS.map((way) => [index + 1, way])).flat();
const shuffles = fc.sample(fc.shuffledSubarray(every, { minLength: every.length }), {
  seed: SEED,
  numRuns: Math.ceil(CUTS / every.length),
});

test.each(shuffles.flat().slice(0, CUTS))(
  `a run broken at round trip %i of ${trips} (%s) converges`,
  async (trip, way) => {
    putOldBack();
    await runAndBreak({ dir, play }, proxy, trip, way);
    FILES.forEach((name, index) => {
      const text = readFileSync(join(dir, 'etc', name), 'utf8');
      expect([contents('old')[index], contents('new')[index]].includes(text), `${name} is whole`).toBe(true);
    });

    const second = await play();
    expect(second.exitCode, JSON.stringify(second.tasks.at(-1))).toBe(0);
    for (const name of ['loaded', 'announced'])
      expect(read(name) === contents('new').join(''), `${name} is final`).toBe(true);

    const third = await play();
    expect([third.exitCode, third.recap.hosts.h1.changed, third.said]).toEqual([0, 0, '']);
    await eventually(() => readdirSync(join(dir, 'etc')).length === FILES.length);
  },
);
