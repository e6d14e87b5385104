import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { linkArtifacts, newerRelease } from '../build/newer.js';
import { existingCluster, getPod, runPod } from '../cluster.js';
import { type GuestName, Lab, REGISTRIES, waitFor } from '../lab.js';
import { ADD_NODE, CONFIG, containerdFiles, declare } from '../nodes.js';

// node1 is a member with containerd 1.6, whose own config is given up, and node2 is blank.

const DROP_IN = '/etc/containerd/conf.d/logs.toml';

let lab: Lab;
let versions: { older: string; newer: string };

const versionOn = (name: GuestName): Promise<string> =>
  lab.guest(name).sh('/proc/$(systemctl show --property MainPID --value containerd)/exe --version');

beforeAll(async () => {
  const [older, newer] = [await newerRelease('containerd', 'trixie'), await newerRelease('containerd', 'forky')];
  versions = { older: older.version, newer: newer.version };
  lab = await Lab.start({ snapshot: existingCluster, guests: ['node2'] });
  const folders = [String(lab.vars.artifact_dir), older.folder, newer.folder];
  Object.assign(lab.vars, {
    artifact_dir: await linkArtifacts(join(lab.folder, 'artifacts'), folders),
    containerd_version: undefined,
    containerd_discard: [CONFIG],
    registry_check_images: [`${REGISTRIES.main}/busybox:3`],
  });
});
afterAll(() => lab?.stop());

test('a blank host joins with containerd 2.x, and a member keeps its 1.6, each with the config of its version', async () => {
  declare(lab, ['node2'], { hostVars: { node2: { containerd_version: versions.newer } } });
  await lab.apply([ADD_NODE]);

  expect(await versionOn('node1')).toContain(' 1.6.20');
  expect(await versionOn('node2')).toMatch(/ v?2\.\d+\.\d+/);
  expect(await lab.guest('node1').sh(`grep ^version ${CONFIG}`)).toBe('version = 2');
  expect(await lab.guest('node2').sh(`grep ^version ${CONFIG}`)).toBe('version = 3');
  const log = await lab.guest('node2').sh('journalctl --unit containerd --output cat');
  expect(log).not.toMatch(/ignoring unknown key/i);
});

test('with no version declared, both get a new CA, a client certificate, a password, a mirror and plain HTTP', async () => {
  lab.vars.registries = [
    await lab.registries.main.serve({ ca: 'rotated', clientCert: true, password: true }),
    await lab.registries.second.serve({}),
    { ...(await lab.registries.third.serve({ ca: 'untrusted' })), ca_file: undefined, skip_verify: true },
    { host: 'mirrored.example.test', mirrors: [REGISTRIES.main] },
  ];
  const hosts = [...Object.values(REGISTRIES), 'mirrored.example.test'];
  declare(lab, ['node2'], { vars: { registry_check_images: hosts.map((host) => `${host}/busybox:2`) } });
  await lab.apply([ADD_NODE]);

  await runPod(lab, { name: 'on-2x', node: 'node2', image: 'mirrored.example.test/busybox:1' });
  const images = await lab.guest('node2').sh('ctr --namespace k8s.io images list --quiet');
  for (const host of hosts) expect(images).toContain(`${host}/busybox:2`);
  await lab.apply([ADD_NODE, '--fail-on-change']);
});

test('a file in conf.d runs under 2.x, and under 1.6 it is named and leaves the registries as they are', async () => {
  const dropIn = (version: number, plugin: string): string =>
    `version = ${version}\n[plugins."${plugin}"]\nmax_container_log_line_size = 4242\n`;
  await lab.guest('node1').write(DROP_IN, dropIn(2, 'io.containerd.grpc.v1.cri'));
  await lab.guest('node2').write(DROP_IN, dropIn(3, 'io.containerd.cri.v1.runtime'));
  const before = await lab.guest('node1').invocation('containerd');
  declare(lab, ['node2']);

  const { warnings } = await lab.apply([ADD_NODE]);

  const invocation = await lab.guest('node2').invocation('containerd');
  const log = await lab.guest('node2').sh(`journalctl _SYSTEMD_INVOCATION_ID=${invocation} --all --output cat`);
  expect(log).toMatch(/maxContainerLogLineSize\W+4242/i);
  expect(warnings).toEqual([expect.stringContaining(`${DROP_IN} is not imported`)]);
  expect(await lab.guest('node1').invocation('containerd')).toBe(before);
  await lab.guest('node1').sh(`rm ${DROP_IN}`);
});

test('a config that 2.x rejects is rolled back', async () => {
  const node = lab.guest('node2');
  const files = await containerdFiles(node);
  const extra = '[plugins."io.containerd.cri.v1.runtime".containerd]\ndefault_runtime_name = "absent"\n';
  declare(lab, ['node2'], { vars: { containerd_extra_config: extra } });

  const run = await lab.tsplay([ADD_NODE, '--limit', 'node2']);

  expect(run.problems).toContain('has its old files again');
  expect(await containerdFiles(node)).toBe(files);
  declare(lab, ['node2']);
  await lab.apply([ADD_NODE, '--limit', 'node2']);
});

test('a member goes from 1.6 to 1.7 to 2.x while its pod keeps running', async () => {
  const survivor = await runPod(lab, { name: 'survivor', node: 'node1' });
  for (const containerd_version of [versions.older, versions.newer]) {
    declare(lab, ['node2'], { vars: { containerd_version } });
    await lab.apply([ADD_NODE, '--limit', 'node1']);

    expect(await versionOn('node1')).toContain(containerd_version);
    const runtime = () => lab.kubectl(['get', 'node', 'node1', '-o', 'jsonpath={..containerRuntimeVersion}']);
    await waitFor('the kubelet to report it', async () => (await runtime()).includes(containerd_version));
    await runPod(lab, { name: `after-${containerd_version.replaceAll('.', '-')}`, node: 'node1' });
    expect((await getPod(lab, 'survivor')).status.containerStatuses).toEqual(survivor.status.containerStatuses);
  }
  await lab.apply([ADD_NODE, '--fail-on-change']);
});
