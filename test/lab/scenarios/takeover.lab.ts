import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { linkArtifacts, newerRelease } from '../build/newer.js';
import { getPod, runPod } from '../cluster.js';
import { addressOf } from '../guest.js';
import { CREDENTIALS, type Guest, Lab, REGISTRIES } from '../lab.js';
import { ADD_NODE, CERTS, CONFIG, containerdFiles, declare, hostState } from '../nodes.js';
import { GVISOR, METRICS, THEIR_IMPORT, THEIR_LOGIN, THEIR_UNIT, tunedMember } from '../tuned.js';

// One story on one cluster: node1 was tuned by hand, and node2 is blank.

const PROXY_PASSWORD = 'proxy-word';
const PROXY = `http://site:${PROXY_PASSWORD}@${addressOf('node1')}:8888`;
/** A name that only the proxy's host can resolve. */
const BEHIND = `behind.example.test:${REGISTRIES.second.split(':')[1]}`;

let lab: Lab;
let member: Guest;
let unit: string;
let third: Record<string, unknown>;

beforeAll(async () => {
  lab = await Lab.start({ snapshot: tunedMember, guests: ['node2'] });
  member = lab.guest('node1');
  unit = await member.sh(`cat ${THEIR_UNIT}`);
  await lab.registries.second.serve({});
  third = await lab.registries.third.serve({ ca: 'second', password: true });
  lab.vars.containerd_sandbox_image = undefined;
  for (const name of ['runsc', 'twin']) {
    const runtimeClass = { apiVersion: 'node.k8s.io/v1', kind: 'RuntimeClass', metadata: { name }, handler: name };
    await lab.kubectl(['create', '--validate=false', '-f', '-'], { input: JSON.stringify(runtimeClass) });
  }
});
afterAll(() => lab?.stop());

async function expectTheirSettingsToRun(round: number): Promise<void> {
  await Promise.all([
    runPod(lab, { name: `login-${round}`, node: 'node1', image: `${REGISTRIES.third}/busybox:2`, runtime: 'runsc' }),
    runPod(lab, { name: `mirror-${round}`, node: 'node1', image: 'mirrored.example.test/busybox:2' }),
  ]);
  expect(await member.sh('pgrep -c -f ^runsc-sandbox')).toBe(String(round));
  expect(await member.sh(`curl -fsS http://${METRICS}/v1/metrics | grep -c ^containerd_`)).not.toBe('0');
  const process = '/proc/$(systemctl show --property MainPID --value containerd)';
  expect(await member.sh(`cd ${process}; cat cmdline environ limits oom_score_adj | tr '\\0' ' '`)).toMatch(
    /--log-level info .*SITE=north .*open files +54321 .*-500$/s,
  );
  expect(await member.sh(`cat ${THEIR_UNIT}`)).toBe(unit);
  await lab.kubectl(['delete', 'pod', `mirror-${round}`, '--wait=false']);
}

test('a member that already does what is declared, in its own way, is not touched', async () => {
  const before = await hostState(member);
  const registries = [
    ...(lab.vars.registries as object[]),
    third,
    { host: 'mirrored.example.test', mirrors: [`http://${REGISTRIES.second}`] },
  ];
  const container_runtimes = {
    runsc: { runtime_type: 'io.containerd.runc.v2', options: { BinaryName: GVISOR } },
  };
  declare(lab, [], { vars: { registries, container_runtimes, containerd_extra_config: 'oom_score = -500' } });

  const { warnings } = await lab.apply([ADD_NODE, '--fail-on-change']);

  expect(warnings).toEqual([]);
  expect(await hostState(member)).toEqual(before);
});

test('a node joins through a proxy, and the member gets new settings and keeps its own', async () => {
  await member.write('/root/proxy.conf', `Port 8888\nBasicAuth site ${PROXY_PASSWORD}\nLogFile "/root/proxy.log"\n`);
  await member.sh(
    `echo 10.0.2.100 ${BEHIND.split(':')[0]} >>/etc/hosts; systemd-run -q tinyproxy -d -c /root/proxy.conf`,
  );
  const survivor = await runPod(lab, { name: 'survivor', node: 'node1' });
  Object.assign(lab.vars, {
    registries: [...(lab.vars.registries as object[]), { host: BEHIND, plain_http: true }],
    container_runtimes: { twin: { runtime_type: 'io.containerd.runc.v2' } },
  });
  declare(lab, ['node2'], { hostVars: { node2: { node_http_proxy: PROXY, node_https_proxy: PROXY } } });

  const { stdout } = await lab.apply([ADD_NODE, '--diff', '-v']);

  expect(stdout).toContain('mirrored.example.test');
  for (const secret of [THEIR_LOGIN, CREDENTIALS.password, PROXY_PASSWORD]) expect(stdout).not.toContain(secret);
  await Promise.all([
    runPod(lab, { name: 'proxied', node: 'node2', image: `${BEHIND}/busybox:2`, runtime: 'twin' }),
    expectTheirSettingsToRun(1),
  ]);
  await runPod(lab, { name: 'declared', node: 'node1', image: `${BEHIND}/busybox:2`, runtime: 'twin' });
  const requests = await member.sh('cat /root/proxy.log');
  for (const request of [`CONNECT ${REGISTRIES.main}`, `http://${BEHIND}/v2/busybox/`])
    expect(requests).toContain(request);
  expect(await lab.guest('node2').sh('systemctl show containerd')).not.toContain(PROXY_PASSWORD);
  expect(await lab.guest('node2').sh('ctr --namespace k8s.io images list --quiet')).toMatch(/pause:3\.10$/m);
  expect(await member.sh(`cat ${CERTS}/mirrored.example.test/hosts.toml`)).toContain(REGISTRIES.second);
  expect((await getPod(lab, 'survivor')).status.containerStatuses).toEqual(survivor.status.containerStatuses);
  await lab.apply([ADD_NODE, '--fail-on-change']);
});

test('a login that is replaced shows in no diff, and what leaves the inventory gives way to what was there', async () => {
  const registries = [...(lab.vars.registries as object[]), { ...third, password: 'the-next-password' }];
  declare(lab, ['node2'], { vars: { registries, containerd_extra_config: 'oom_score = -10', registry_check: false } });
  const { stdout } = await lab.apply([ADD_NODE, '--limit', 'node1', '--diff']);
  expect(stdout).not.toMatch(new RegExp(`${THEIR_LOGIN}|${CREDENTIALS.password}|the-next-password`));
  expect(await member.sh('cat /proc/$(pidof containerd)/oom_score_adj')).toBe('-10');

  declare(lab, ['node2']);
  await lab.apply([ADD_NODE]);

  expect(await lab.guest('node2').sh('cat /proc/$(pidof containerd)/environ')).not.toContain('PROXY');
  await expectTheirSettingsToRun(2);
});

test('a key that containerd ignores is an error, and is rolled back', async () => {
  const files = await containerdFiles(member);
  declare(lab, [], { vars: { containerd_extra_config: '[plugins."io.containerd.grpc.v1.cri"]\nmax_downloads = 9' } });

  const run = await lab.tsplay([ADD_NODE]);

  expect(run.problems).toMatch(/max_downloads, which has no effect.*has its old files again/s);
  expect(await containerdFiles(member)).toBe(files);
});

test('an import that overrides a declared key, or a config that is not TOML, stops the run with nothing changed', async () => {
  await member.sh(`cp -p ${CONFIG} /root/sound.toml`);
  declare(lab, [], { vars: { containerd_extra_config: '[metrics]\naddress = "127.0.0.1:9"' } });
  for (const [damage, named] of [
    ['true', `${THEIR_IMPORT} is imported, and overrides metrics.address`],
    [`echo '[oops' >>${CONFIG}`, `${CONFIG} cannot be read`],
  ]) {
    await member.sh(damage);
    const before = await hostState(member);
    const run = await lab.tsplay([ADD_NODE]);
    expect([run.code, run.problems]).toEqual([2, expect.stringContaining(named)]);
    expect(run.problems).toContain('containerd_discard');
    expect(await hostState(member)).toEqual(before);
  }
  await member.sh(`cp -p /root/sound.toml ${CONFIG}`);
});

test('a member whose containerd no longer starts is reported, and does not hold up a join', async () => {
  const sick = lab.guest('node2');
  await sick.write('/etc/systemd/system/containerd.service.d/broken.conf', '[Service]\nExecStartPre=/bin/false\n');
  await sick.sh('systemctl daemon-reload; systemctl stop containerd');
  const joiner = await lab.addBlank('node3');
  await lab.kubectl(['wait', 'node/node2', '--for=condition=Ready=false', '--timeout=3m']);
  declare(lab, ['node2', 'node3'], { hostVars: { node1: { node_labels: { reached: 'yes' } } } });

  const run = await lab.tsplay([ADD_NODE]);

  expect([run.code, run.problems]).toEqual([2, expect.stringContaining('node2 was not Ready before')]);
  expect(await lab.kubectl(['get', 'node', 'node1', '-o', 'jsonpath={.metadata.labels.reached}'])).toBe('yes');
  await runPod(lab, { name: 'joined', node: 'node3' });
  await Promise.all([sick.powerOff(), joiner.powerOff()]);
});

test("its settings and its unit's flags outlive the step to containerd 2.x", async () => {
  const newer = await newerRelease('containerd', 'forky');
  const artifact_dir = await linkArtifacts(join(lab.folder, 'artifacts'), [
    String(lab.vars.artifact_dir),
    newer.folder,
  ]);
  declare(lab, [], { vars: { artifact_dir, containerd_version: newer.version } });

  await lab.apply([ADD_NODE]);

  expect(await member.sh('/proc/$(pidof containerd)/exe --version')).toContain(newer.version);
  await expectTheirSettingsToRun(3);
  await lab.apply([ADD_NODE, '--fail-on-change']);
});
