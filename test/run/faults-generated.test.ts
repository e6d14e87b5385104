import { appendFileSync, existsSync, mkdirSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { afterAll, expect, test } from 'vitest';
import { runAndBreak, WAYS } from '../support/break.js';
import { proxyHost } from '../support/proxy.js';
import { remoteProject } from '../support/remote.js';
import { filesOf, isStale, mustRestart, playShapes, servicesOf } from '../support/services.js';
import { startSshd } from '../support/sshd.js';

// `npm run test:faults` raises the count.
const PLAYBOOKS = Number(process.env.TSPLAY_FAULT_PLAYBOOKS ?? 4);
const SEED = Number(process.env.TSPLAY_FAULT_SEED ?? 1);
const HOSTS = ['h1', 'h2'];

const sshd = await startSshd({ hosts: 2 });
const proxy = await proxyHost(sshd);
afterAll(() => Promise.all([proxy.stop(), sshd.stop()]));

const cut = fc.record({
  /** How far through the round trips of a whole run. */
  percent: fc.integer({ min: 10, max: 99 }),
  way: fc.constantFrom(...WAYS),
  /** A run with these tags comes between the cut and the next whole run. */
  between: fc.constantFrom(undefined, 'red', 'idle'),
});
const cases = fc.sample(
  fc.noBias(
    fc.record({
      shapes: playShapes,
      converged: fc.subarray(['s0', 's1', 's2', 's3'], { maxLength: 2 }),
      cuts: fc.array(cut, { minLength: 2, maxLength: 2 }),
    }),
  ),
  { seed: SEED, numRuns: PLAYBOOKS },
);

function siteOf(shapes, converged) {
  const files = { ...filesOf(shapes), 'group_vars/all.yaml': 'version: new' };
  const { dir, play, read, lines } = remoteProject('', [proxy.hostVars, sshd.hostVars(2)], files);
  const services = servicesOf(shapes);
  const restarts = (host) => lines(`${host}/restarts`).map((line) => line.split(' '));
  const stateOf = (host) => (service) => ({
    cert: read(`${host}/${service}.cert`),
    key: read(`${host}/${service}.key`),
    loaded: restarts(host).findLast(([name]) => name === service)[1],
  });
  const stale = (host) => services.filter((service) => isStale(stateOf(host)(service)));
  function records(host) {
    const folder = join(dir, 'state/owed', `host-${host}`);
    return existsSync(folder) ? readdirSync(folder).filter((name) => name.endsWith('.json')).length : 0;
  }

  function reset() {
    for (const host of HOSTS) {
      for (const folder of [host, 'state/owed']) rmSync(join(dir, folder), { recursive: true, force: true });
      mkdirSync(join(dir, host));
      for (const service of services) {
        const version = converged.includes(service) ? 'new' : 'old';
        for (const part of ['cert', 'key']) writeFileSync(join(dir, host, `${service}.${part}`), version);
        appendFileSync(join(dir, host, 'restarts'), `${service} ${version} ${version}\n`);
      }
    }
    proxy.roundTrips = 0;
  }

  /** What must hold at any moment when no run is under way. */
  function expectSafe() {
    for (const host of HOSTS) {
      const halves = restarts(host).filter(([, cert, key]) => cert !== key);
      expect(halves, `${host} never loads half of a config`).toEqual([]);
      const needless = restarts(host)
        .slice(services.length)
        .filter(([name]) => converged.includes(name));
      expect(needless, `${host} restarts no service that did not change`).toEqual([]);
      expect(records(host), `${host} has a record for each of ${stale(host)}`).toBeGreaterThanOrEqual(
        stale(host).length,
      );
    }
  }

  async function runWhole() {
    const before = HOSTS.map((host) => ({
      host,
      must: mustRestart(shapes, host, stateOf(host)),
      // A cut between a restart and the clearing of its record repeats that restart.
      spare: records(host) - stale(host).length,
      count: restarts(host).length,
    }));
    const run = await play();
    expect(run.exitCode, run.said + JSON.stringify(run.tasks.at(-1))).toBe(0);
    expect(run.events.filter(({ state }) => state === 'unknown')).toEqual([]);
    for (const { host, must, spare, count } of before) {
      const done = restarts(host)
        .slice(count)
        .map(([name]) => name);
      expect(done, `the restarts of ${host}`).toEqual(expect.arrayContaining(must));
      expect(done.length, `${host} restarted ${done}, and was owed ${must}`).toBeLessThanOrEqual(must.length + spare);
    }
    expectSafe();
  }

  async function runBroken(trip, way) {
    await runAndBreak({ dir, play }, proxy, trip, way);
    // The lock is free only once the broken run's scripts have ended, so the hosts are then at rest.
    expect((await play({ playbook: join(dir, 'lock.yaml') })).exitCode).toBe(0);
  }

  writeFileSync(join(dir, 'lock.yaml'), '- { hosts: all, gather_facts: false, lock: app }');
  return { play, reset, expectSafe, runWhole, runBroken, stale, records };
}

test.each(cases.map((each, index) => [index, each]))(
  `generated playbook %i of seed ${SEED} does the restarts that it owes, wherever it is cut`,
  async (_, { shapes, converged, cuts }) => {
    const site = siteOf(shapes, converged);
    site.reset();
    await site.runWhole();
    const trips = proxy.roundTrips;
    for (const { percent, way, between } of cuts) {
      site.reset();
      await site.runBroken(Math.ceil((trips * percent) / 100), way);
      site.expectSafe();
      if (between) {
        expect((await site.play({ tags: [between] })).exitCode).toBe(0);
        site.expectSafe();
      }
      await site.runWhole();
      await site.runWhole();
      expect(HOSTS.map((host) => [site.stale(host), site.records(host)])).toEqual(HOSTS.map(() => [[], 0]));
    }
  },
);
