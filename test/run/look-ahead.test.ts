import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import fc from 'fast-check';
import { afterAll, expect, test } from 'vitest';
import { Changes } from '../../src/run/ahead/changes.js';
import { connect } from '../../src/transport/connect.js';
import { workspace } from '../support/cli.js';
import { api, playOf, project } from '../support/play.js';
import { remoteProject } from '../support/remote.js';
import { startSshd } from '../support/sshd.js';

const sshd = await startSshd({ hosts: 1 });
afterAll(() => sshd.stop());

const copies = (count, more = '') =>
  Array.from({ length: count }, (_, n) => `- { ${more} copy: { content: "${n}", dest: "{{ dir }}/f${n}" } }`).join(
    '\n',
  );

async function convergedTrips(tasks, options = {}) {
  const { play } = remoteProject(playOf(tasks), [sshd.hostVars(1)]);
  await play();
  const { recap } = await play(options);
  expect(recap.hosts.h1.changed).toBe(0);
  return recap.stats.h1.roundTrips;
}

test('a converged task costs one round trip, and with look-ahead a whole role costs a few', async () => {
  expect(await convergedTrips(copies(12), { lookAhead: false })).toBe(12);
  expect(await convergedTrips(copies(60))).toBeLessThanOrEqual(2);
});

test('a converged loop costs one round trip, and so do parallel branches', async () => {
  expect(
    await convergedTrips(
      `- { copy: { content: x, dest: "{{ dir }}/{{ item }}" }, loop: '{{ expr "range(50) | list" }}' }`,
    ),
  ).toBe(1);
  expect(await convergedTrips(copies(6, 'needs: [],'), { lookAhead: false })).toBe(1);
});

test('each edit in a loop costs one round trip, and sees the ones before it', async () => {
  const items = [...Array.from({ length: 20 }, (_, n) => `line ${n}`), 'line 3', 'line 19', 'last'];
  const task = `- { lineinfile: { path: "{{ dir }}/lines", line: "{{ item }}", create: true }, loop: [${items}] }`;
  const { dir, play } = remoteProject(playOf(task), [sshd.hostVars(1)]);

  const { recap, tasks } = await play();

  expect(readFileSync(join(dir, 'lines'), 'utf8')).toBe(`${[...new Set(items)].join('\n')}\n`);
  expect(tasks[0].items.filter(({ status }) => status === 'ok').map(({ label }) => label)).toEqual([
    'line 3',
    'line 19',
  ]);
  expect(recap.stats.h1.roundTrips).toBeLessThanOrEqual(items.length);
});

test('so does an edit of a path that only the host can work out', async () => {
  const task = `- lineinfile: { path: $FOLDER/lines, line: "{{ item }}", create: true }
  environment: { FOLDER: "{{ dir }}" }
  loop: [a, b, c, d, e, f]`;
  const { read, play } = remoteProject(playOf(task), [sshd.hostVars(1)]);
  const { recap } = await play();
  expect([read('lines'), recap.stats.h1.roundTrips]).toEqual(['a\nb\nc\nd\ne\nf\n', 7]);
});

test('on a new host each file costs one round trip, as its probe goes behind the write before it', async () => {
  const trips = async (lookAhead) => {
    const { recap } = await remoteProject(playOf(copies(12)), [sshd.hostVars(1)]).play({ lookAhead });
    expect(recap.hosts.h1.changed).toBe(12);
    return recap.stats.h1.roundTrips;
  };
  expect([await trips(true), await trips(false)]).toEqual([13, 24]);
});

test('a task that stays on the controller costs none', async () => {
  expect(await convergedTrips('- debug:\n- set_fact: { a: 1 }\n- assert: { that: a == 1 }')).toBe(0);
});

test('a lookup with side effects runs once, at its turn', async () => {
  const { play, lines } = project(
    playOf(
      `${copies(1)}\n- copy: { content: '{{ lookup "pipe" (concat "echo x >> " dir "/log") }}', dest: "{{ dir }}/out" }`,
    ),
  );
  await play();
  expect(lines('log')).toEqual(['x']);
});

test('an early answer serves one task', async () => {
  const tasks = '- { slurp: { src: /proc/sys/kernel/random/uuid }, loop: [a, b, c] }';
  const {
    tasks: [{ items }],
  } = await project(playOf(tasks)).play({ verbosity: 1 });
  expect(new Set(items.map(({ result }) => result.content)).size).toBe(3);
});

test.each(['lookup "password" (concat dir "/made")', 'lookup "pipe" (concat "touch " dir "/made")'])(
  'a task sees the file that {{ %s }} has made',
  async (lookup) => {
    const tasks = `- stat: { path: "{{ dir }}" }\n- set_fact: { a: '{{ ${lookup} }}' }\n- file: { path: "{{ dir }}/made", mode: "0400" }`;
    expect((await project(playOf(tasks)).play()).exitCode).toBe(0);
  },
);

/** Its probe notes that it ran, and then never ends. */
const stuck = api.defineModule({
  name: 'stuck',
  description: '',
  example: '',
  args: { note: { type: 'str', description: '' } },
  async plan({ note }, context) {
    await context.probe(api.sh`: >${note}; sleep 1000`);
    return { result: {} };
  },
});

test('a task whose condition an earlier task decides is not probed early', async () => {
  const tasks = `${copies(1)}\n- set_fact: { wanted: false }\n- { stuck: { note: "{{ dir }}/probed" }, when: wanted }\n- ping:`;
  const { play, read } = project(playOf(tasks, 'vars: { wanted: true }'), { files: { f0: '0' } });
  expect([(await play({ modules: [stuck] })).exitCode, read('probed')]).toEqual([0, undefined]);
});

test('no task waits behind the probe of one that did not run', async () => {
  const tasks = `
- block: [{ stat: { path: / } }, { fail: }, { stuck: { note: "{{ dir }}/probed" } }]
  rescue: [debug: ]
- stat: { path: "{{ dir }}" }`;
  const { play, read } = project(playOf(tasks));
  expect([(await play({ modules: [stuck] })).exitCode, read('probed')]).toEqual([0, '']);
});

test('nor behind a probe that followed a write, and that one ends with the run', async () => {
  const stuckOnPath = api.defineModule({
    name: 'stuck_on_path',
    description: '',
    example: '',
    args: { path: { type: 'str', description: '' } },
    inspectsPath: true,
    async plan({ path }, context) {
      await context.probe(api.sh`sh -c 'echo $$ >>"$0"; exec sleep 1000' ${path}`);
      return { result: {} };
    },
  });
  // The command keeps the first look-ahead short, and the first file makes the host one that changes.
  const tasks = `
- { copy: { content: x, dest: "{{ dir }}/first" } }
- command: "true"
- block:
    - { copy: { content: x, dest: "{{ dir }}/second" }, failed_when: true }
    - { stuck_on_path: { path: "{{ dir }}/pids" } }
  rescue: [{ shell: "until [ -s {{ dir }}/pids ]; do sleep 0.05; done" }]
- { copy: { content: x, dest: "{{ dir }}/last" } }`;
  const { play, read, lines } = remoteProject(playOf(tasks), [sshd.hostVars(1)]);

  const { exitCode } = await play({ modules: [stuckOnPath] });

  expect([exitCode, read('last'), lines('pids').length]).toEqual([0, 'x', 1]);
  await expect.poll(() => existsSync(`/proc/${lines('pids')[0]}`), { timeout: 10_000 }).toBe(false);
});

const OWN_FILES = Array.from(
  { length: 30 },
  (_, n) => `- copy: { content: x, dest: "{{ dir }}/{{ inventory_hostname }}.${n}" }`,
);

test("a converged host's round trips do not grow because another host changes", async () => {
  const { play } = project(playOf(OWN_FILES.join('\n')), { hosts: 2 });
  await play({ limit: 'h2' });
  const [beside, converged] = [await play(), await play()].map(({ recap }) => recap);
  expect([beside.hosts.h1.changed, beside.stats.h2.roundTrips]).toEqual([30, converged.stats.h2.roundTrips]);
});

/** A transport to this machine, on which each host reads a boot id and a table of mounts that are made up. */
function machines(kernelOf, mounts = '', onProbe = () => undefined) {
  let connections = 0;
  return (target, services) => {
    const connection = connect(target, services);
    const probe = connection.probe.bind(connection);
    const folder = workspace({ boot: `${kernelOf(connections++)}\n`, mounts });
    connection.probe = (script, options) => {
      onProbe(script);
      const text = script.text
        .replace('/proc/sys/kernel/random/boot_id', `${folder}/boot`)
        .replace('/proc/mounts', `${folder}/mounts`);
      return probe({ text }, options);
    };
    return connection;
  };
}

/** Runs files and commands with `creates` on a new h1 beside a converged h2, and then again. Gives what h2 cost each time. */
async function costsBesideNewHost(kernelOf) {
  const own = (n) => `{{ dir }}/{{ inventory_hostname }}.${n}`;
  const tasks = OWN_FILES.map((task, n) => (n % 5 === 4 ? `- command: touch ${own(n)} creates=${own(n)}` : task));
  const { play } = project(playOf(tasks.join('\n')), { hosts: 2 });
  let probes = 0;
  const count = ({ text }) => {
    if (text.includes('/h2.')) probes++;
  };
  async function costs() {
    probes = 0;
    const { hosts, stats } = (await play({ connect: machines(kernelOf, '', count) })).recap;
    return { changed: hosts.h1.changed, roundTrips: stats.h2.roundTrips, probes };
  }
  await play({ limit: 'h2' });
  return [await costs(), await costs()];
}

test("another machine's commands cost a converged host no round trip and no probe", async () => {
  expect(await costsBesideNewHost((n) => `kernel-${n}`)).toEqual([
    { changed: 30, roundTrips: 1, probes: 30 },
    { changed: 0, roundTrips: 1, probes: 30 },
  ]);
});

test('on one kernel each command costs the other host a round trip, and only the first wastes its probes', async () => {
  const [beside] = await costsBesideNewHost(() => 'kernel');
  expect(beside).toEqual({ changed: 30, roundTrips: 6, probes: 30 + 25 });
});

test.each([
  ['a command on a network mount', 'shell: touch SHARED/made', 'nfs4'],
  ['a file on a network mount', 'copy: { content: x, dest: SHARED/made }', 'cifs'],
  ['a delegated command', 'shell: touch SHARED/made, delegate_to: localhost', 'ext4'],
])("another machine's early answer is voided by %s", async (_, change, type) => {
  const shared = workspace();
  const tasks = `
- stat: { path: / }
- { ${change}, when: inventory_hostname == 'h1' }
- { stat: { path: SHARED/made }, when: inventory_hostname == 'h2' }`;
  const { play } = project(playOf(tasks.replaceAll('SHARED', shared)), { hosts: 2 });
  const { tasks: ended } = await play({
    verbosity: 1,
    connect: machines((n) => `kernel-${n}`, `source ${shared} ${type} rw 0 0\n`),
  });
  expect(ended.findLast(({ host }) => host === 'h2').result.stat.exists).toBe(true);
});

test('a host whose answers keep being thrown away sends few probes ahead', async () => {
  const counted = api.defineModule({
    name: 'counted',
    description: '',
    example: '',
    args: { log: { type: 'str', description: '' }, n: { type: 'int', description: '' } },
    plan: async ({ log, n }, context) => ({ result: { rc: (await context.probe(api.sh`echo ${n} >>${log}`)).rc } }),
  });
  const pair = (n) => `- { counted: { log: "{{ dir }}/log", n: ${n} }, when: inventory_hostname == 'h1' }
- { command: "true", when: inventory_hostname == 'h2' }`;
  const { play, lines } = project(playOf(Array.from({ length: 60 }, (_, n) => pair(n)).join('\n')), { hosts: 2 });
  await play({ modules: [counted] });
  expect(new Set(lines('log')).size).toBe(60);
  expect(lines('log').length).toBeLessThan(3 * 60);
});

test('a change voids what is known of another machine only through a shared disk or a delegated command', async () => {
  const changes = new Changes();
  const machines = { a: 'boot-a', twin: 'boot-a', b: 'boot-b', client: 'boot-c\n/mnt/shared' };
  for (const [host, answer] of Object.entries(machines))
    changes.identify(host, { probe: async () => ({ rc: 0, stdout: Buffer.from(answer) }) }, {});
  await setImmediate();
  const voided = (change, path) => {
    const place = changes.now;
    changes.note(change);
    return ['twin', 'b', 'client'].filter((host) => changes.since(place, { host, path }));
  };
  expect(voided({ host: 'a', path: '/etc/' }, '/etc/app/')).toEqual(['twin']);
  expect(voided({ host: 'a', path: '/etc/other/' }, '/etc/app/')).toEqual([]);
  expect(voided({ host: 'a' }, '/mnt/shared/app/')).toEqual(['twin', 'client']);
  expect(voided({}, '/etc/app/')).toEqual(['twin', 'b', 'client']);
});

// Few paths and few contents, so that tasks keep undoing and depending on each other.
const path = fc.constantFrom('a', 'b', '{{ inventory_hostname }}').map((name) => `{{ dir }}/w/${name}`);
const word = fc.constantFrom('one', 'two', '{{ inventory_hostname }}', '{{ default seen.stat.exists "unseen" }}');
const action = fc.oneof(
  fc.record({ copy: fc.record({ dest: path, content: word }) }),
  fc.record({ lineinfile: fc.record({ path, line: word, create: fc.constant(true) }) }),
  fc.record({
    file: fc.record({ path, state: fc.constantFrom('absent', 'file'), mode: fc.constantFrom('0600', '0644') }),
  }),
  fc.record({ stat: fc.record({ path }), register: fc.constant('seen') }),
  fc.record({ slurp: fc.record({ src: path }) }),
  fc.record({ set_fact: fc.record({ wanted: fc.boolean() }) }),
  fc.record({ debug: fc.record({ msg: fc.constant('{{ lookup "pipe" (concat "printf piped > " dir "/w/a") }}') }) }),
  fc.record({ copy: fc.record({ dest: path, content: word }), delegate_to: fc.constant('h2') }),
  fc.record({ copy: fc.record({ dest: path, content: word }), notify: fc.constant('rewrite') }),
  fc.record({ block: fc.constant([{ meta: 'flush_handlers' }]) }),
  fc.record({
    block: fc.tuple(
      fc.record({ file: fc.record({ path }), ignore_errors: fc.constant(false) }),
      fc.record({ stat: fc.record({ path }) }),
    ),
    rescue: fc.tuple(fc.record({ copy: fc.record({ dest: path, content: word }) })),
  }),
  fc.record({
    shell: fc.tuple(word, path).map(([text, file]) => `printf %s ${text} > ${file}`),
    changed_when: fc.boolean(),
  }),
  fc.record({
    copy: fc.record({ dest: path, content: fc.constant('{{ item }}') }),
    loop: fc.array(word, { minLength: 1, maxLength: 3 }),
  }),
  fc.record({
    lineinfile: fc.record({
      path,
      regexp: fc.constant('^.'),
      line: fc.constant('{{ item }}'),
      create: fc.constant(true),
    }),
    loop: fc.array(word, { minLength: 2, maxLength: 4 }),
  }),
);
// Both hosts are this machine, so each also changes the other's files.
const condition = fc.constantFrom(
  true,
  true,
  'inventory_hostname == "h1"',
  'inventory_hostname == "h2"',
  'wanted',
  'seen.stat.exists | default(false)',
);

test('results and files are the same with look-ahead on and off', async () => {
  await fc.assert(
    fc.asyncProperty(fc.array(fc.tuple(action, condition), { minLength: 6, maxLength: 12 }), async (steps) => {
      const tasks = steps.map(([task, when]) => ({ ...JSON.parse(JSON.stringify(task)), when, ignore_errors: true }));
      const handlers = [{ name: 'rewrite', shell: 'printf handled > {{ dir }}/w/b' }];
      const outcome = async (lookAhead) => {
        const playbook = JSON.stringify([
          { hosts: 'all', gather_facts: false, vars: { seen: {}, wanted: true }, tasks, handlers },
        ]);
        const { dir, play } = project(playbook, { hosts: 2, files: { 'w/a': 'one' } });
        const runs = [
          await play({ lookAhead, forks: 1, verbosity: 1 }),
          await play({ lookAhead, forks: 1, verbosity: 1 }),
        ];
        const files = readdirSync(join(dir, 'w')).map((name) => [
          name,
          readFileSync(join(dir, 'w', name), 'utf8'),
          statSync(join(dir, 'w', name)).mode,
        ]);
        return {
          files,
          statuses: runs.flatMap((run) =>
            run.tasks.map(({ host, status, items, result }) => [
              host,
              status,
              items?.map((item) => item.status),
              result?.content,
              result?.checksum,
              result?.stat?.checksum,
              result?.stat?.mode,
            ]),
          ),
        };
      };
      expect(await outcome(true)).toEqual(await outcome(false));
    }),
    { seed: 9, numRuns: Number(process.env.TSPLAY_PROPERTY_RUNS ?? 15) },
  );
}, 600_000);
