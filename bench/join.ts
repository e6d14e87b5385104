// npm run bench -- join [ROUNDS]: add-node on a blank guest, beside a script that does the least by hand. It starts the lab.
import { readdirSync, readFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { artifacts } from '../test/lab/build/artifacts.js';
import { guestFile } from '../test/lab/build/disk.js';
import { existingCluster, waitUntilReady } from '../test/lab/cluster.js';
import { Lab, REGISTRIES, VERSIONS } from '../test/lab/lab.js';
import { ADD_NODE, declare } from '../test/lab/nodes.js';
import { run } from '../test/lab/process.js';
import { parseRun } from '../test/lab/tsplay.js';
import { measure, median, repeat, type Sample, spread, table } from './measure.js';

const SCRIPTS = [guestFile('by-hand.sh'), new URL('join-by-hand.sh', import.meta.url)];
/** The worker takes these from node1, which was set up by hand too. */
const FILES = '/etc/containerd /root/registry-ca.crt /usr/local/lib/systemd/system';
const NEEDED = new RegExp(
  `^(containerd/${VERSIONS.containerd}|runc/.*|cni-plugins/.*)/amd64/(?!.*sha256)|^kubernetes/${VERSIONS.kubernetes}/amd64/kube(adm|let|ctl)$`,
);

async function byHand(lab: Lab): Promise<Sample> {
  const [plane, node, root] = [lab.guest('node1'), lab.guest('node2'), await artifacts()];
  const files = readdirSync(root, { recursive: true, encoding: 'utf8' }).filter((path) => NEEDED.test(path));
  const packed = files.flatMap((path) => ['-C', join(root, dirname(path)), basename(path)]);
  const options = `-F /dev/null -o UserKnownHostsFile=known_hosts -c chacha20-poly1305@openssh.com -p ${node.ports.ssh}`;
  const send = `tar -ch "$@" | ssh ${options} -i "$0" root@127.0.0.1 'mkdir artifacts; tar -xC artifacts'`;
  const started = performance.now();
  const [command] = await Promise.all([
    plane.sh('kubeadm token create --print-join-command'),
    plane.sh(`tar -c ${FILES} | base64`).then((text) => node.sh('base64 -d >node1.tar; tar -xf node1.tar -C /', text)),
    run(['sh', '-c', send, lab.keyFile, ...packed], { cwd: lab.folder }),
  ]);
  const settings = `NAME=node2 ADDRESS=${node.address} REGISTRY=${REGISTRIES.main} JOIN='${command}'`;
  await node.sh([settings, ...SCRIPTS.map((path) => readFileSync(path, 'utf8'))].join('\n'));
  await waitUntilReady(lab, 'node2');
  return { seconds: (performance.now() - started) / 1000, cpuSeconds: 0, megabytes: 0, output: '' };
}

async function withTsplay(lab: Lab): Promise<Sample> {
  return measure([...(await lab.command()), 'run', ADD_NODE, '--limit', 'node2', '--output', 'json'], {
    cwd: lab.folder,
  });
}

async function onBlank(work: (lab: Lab) => Promise<Sample>): Promise<Sample> {
  const lab = await Lab.start({ snapshot: existingCluster, guests: ['node2'] });
  declare(lab, ['node2']);
  return work(lab).finally(() => lab.stop());
}

const turns = await repeat(Number(process.argv[2] ?? 1), async () => [
  await onBlank(byHand),
  await onBlank(withTsplay),
]);
const [hand, own] = [turns.map(([first]) => first), turns.map(([, second]) => second)];
const share = (seconds: number): string => `${Math.round((100 * seconds) / median(own))}%`;
const cpu = median(own, 'cpuSeconds');
table(
  ['from a blank host to a Ready node', 'seconds', 'of add-node'],
  [
    ['add-node', spread(own), ''],
    ['by hand', spread(hand), share(median(hand))],
    [
      "tsplay's own share: the difference (the target is 20%)",
      (median(own) - median(hand)).toFixed(0),
      share(median(own) - median(hand)),
    ],
    ["the controller's CPU", cpu.toFixed(1), share(cpu)],
  ],
);
const { tasks } = parseRun({ code: 0, stdout: own[0].output.replace(/^[^{].*/gm, ''), stderr: '' });
const longest = tasks.toSorted((a, b) => Number(b.durationMs) - Number(a.durationMs)).slice(0, 15);
table(
  ['its longest tasks', 'from, s', 'seconds'],
  longest.map(({ task, startMs, durationMs }) => [
    task,
    ...[startMs, durationMs].map((ms) => (Number(ms) / 1000).toFixed(1)),
  ]),
);
