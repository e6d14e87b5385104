// Three promises of add-node that other installers have broken. One scenario shows that the bundled roles keep
// them, and another that each of these checks fails once the fault is put back.
import { expect } from 'vitest';
import { failedPull, getPod, nodeNames, runPod } from './cluster.js';
import { type Lab, REGISTRIES, type TsplayOptions } from './lab.js';
import { ADD_NODE, CERTS, CONFIG, containerdStarts, declare, fileStamps } from './nodes.js';

const READY = 'jsonpath={.status.conditions[?(@.type=="Ready")].status}';

export async function blankHostJoins(lab: Lab, options?: TsplayOptions): Promise<void> {
  expect(await lab.guest('node2').exists('/etc/containerd')).toBe(false);
  declare(lab, ['node2']);

  const run = await lab.tsplay([ADD_NODE, '-v'], options);

  expect(await nodeNames(lab), `the nodes\n${run.problems}`).toEqual(['node1', 'node2']);
  expect(run.code, run.problems).toBe(0);
  expect(await lab.kubectl(['get', 'node', 'node2', '-o', READY])).toBe('True');
  await runPod(lab, { name: 'private', node: 'node2' });
}

export async function memberKeepsItsOs(lab: Lab, args: string[], options?: TsplayOptions): Promise<void> {
  const member = lab.guest('node2');
  const sysctl = 'net.bridge.bridge-nf-call-ip6tables';
  await member.sh(`sysctl -w ${sysctl}=0`);
  declare(lab, ['node2']);

  const run = await lab.apply([ADD_NODE, ...args], options);

  expect(await member.sh(`sysctl -n ${sysctl}`), 'the sysctl that was changed by hand').toBe('0');
  const tasks = run.tasks.filter(({ host, role }) => host === 'node2' && role === 'configure_os');
  expect(new Set(tasks.map(({ status }) => status))).toEqual(new Set(['skipped']));
  expect(tasks[0]?.reason).toContain('node2 is already a member of the cluster');
}

export async function memberGetsNewCa(lab: Lab, options?: TsplayOptions): Promise<void> {
  const member = lab.guest('node2');
  const second = await lab.registries.second.serve({ ca: 'second', password: true });
  const image = `${REGISTRIES.second}/busybox:2`;
  const survivor = await runPod(lab, { name: 'survivor', node: 'node2' });
  expect(await failedPull(lab, { name: 'too-early', node: 'node2', image })).toMatch(/unknown authority/);
  const starts = await containerdStarts(member);
  const binaries = await fileStamps(member, '/usr/local /opt/cni');
  const processes = 'pidof -s kubelet; pgrep -x sleep';
  const pids = await member.sh(processes);
  declare(lab, ['node2'], { hostVars: { node2: { registries: [...(lab.vars.registries as object[]), second] } } });

  await lab.apply([ADD_NODE], options);

  expect(await member.exists(`${CERTS}/${REGISTRIES.second}/tsplay-ca.crt`), 'the new CA').toBe(true);
  expect(await member.sh(`cat ${CONFIG}`)).toContain(REGISTRIES.second);
  expect(await containerdStarts(member)).toBe(starts + 1);
  expect(await fileStamps(member, '/usr/local /opt/cni')).toBe(binaries);
  expect(await member.sh(processes)).toBe(pids);
  await runPod(lab, { name: 'second', node: 'node2', image });
  expect((await getPod(lab, 'survivor')).status.containerStatuses).toEqual(survivor.status.containerStatuses);
}
