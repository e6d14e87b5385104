// The tutorials' commands as they are written, but for the addresses. tsplay is the executable, outside the checkout.
import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, afterEach, beforeAll, expect, test } from 'vitest';
import { stringify } from 'yaml';
import { follow, type Reader, readerAt } from '../../support/tutorial.js';
import { debian } from '../build/debian.js';
import { existingCluster, nodeNames, runPod } from '../cluster.js';
import { calmScheduler, emulatedControlPlane } from '../emulation.js';
import { Lab, log } from '../lab.js';
import { installExecutable } from '../tsplay.js';

const outside = mkdtempSync(join(tmpdir(), 'tsplay-reader-'));
let tsplay: string[];
beforeAll(async () => {
  tsplay = await installExecutable(outside);
});
afterAll(() => rmSync(outside, { recursive: true }));

let lab: Lab;
afterEach(() => lab?.stop());

/** Someone whose SSH config leads to the guests. What only the lab needs joins the inventory once there is one. */
async function reader(vars: object): Promise<Reader> {
  const netcat = `'${join(await debian(), 'files/bin/busybox')}' nc 127.0.0.1`;
  const config = [
    ...lab.guests.map(({ address, ports }) => `Host ${address}\nProxyCommand ${netcat} ${ports.ssh}`),
    `Host *\nProxyCommand false\nIdentityFile ${lab.keyFile}\nConnectTimeout 120\nCiphers chacha20-poly1305@openssh.com`,
  ];
  const hostKey = readFileSync(join(lab.keyFile, '../host_key.pub'), 'utf8');
  const known = lab.guests.map(({ address }) => `${address} ${hostKey}`).join('');
  const home = mkdtempSync(join(outside, 'home-'));
  const cwd = join(home, 'site');
  mkdirSync(cwd);
  return {
    cwd,
    env: readerAt(home, tsplay, config.join('\n'), known),
    addresses: lab.guests.map(({ address }) => address),
    after(command, output) {
      log(`$ ${command}\n${output}`);
      const all = { ...lab.vars, node_ip: '{{ ansible_host }}', kubernetes_api_timeout: 120, ...vars };
      if (!existsSync(join(cwd, 'inventory.yaml'))) return;
      mkdirSync(join(cwd, 'group_vars/all'), { recursive: true });
      writeFileSync(join(cwd, 'group_vars/all/lab.yaml'), stringify(all));
    },
  };
}

test('a node is added to an adopted cluster, and the drift job sees a difference and then none', async () => {
  lab = await Lab.start({ snapshot: existingCluster, guests: ['node2'] });
  const someone = await reader({});

  const outputs = await follow('tutorial-add-node', someone);

  expect(await nodeNames(lab)).toEqual(['node1', 'worker9']);
  expect(outputs.join('')).toMatch(/worker9 +joins as a worker.*worker9 .*Ready/s);
  await runPod(lab, { name: 'added', node: 'worker9' });

  await follow('tutorial-drift', someone);

  expect(await lab.kubectl(['get', 'node', 'worker9', '--show-labels'])).toContain('example.test/checked=nightly');
});

test('blank machines become a cluster', async () => {
  lab = await Lab.start({ guests: ['node1', 'node2'] });
  await calmScheduler(lab.guest('node1'));

  await follow('tutorial-new-cluster', await reader({ ...emulatedControlPlane, kubernetes_version: undefined }));

  expect(await nodeNames(lab)).toEqual(['control1', 'node1']);
  await lab.kubectl(['wait', 'node', '--all', '--for=condition=Ready', '--timeout=1s']);
});
