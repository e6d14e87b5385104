// npm run demo: adds a blank host to a running cluster, then shows that a second run changes nothing.
import { once } from 'node:events';
import { existingCluster } from './cluster.js';
import { Lab } from './lab.js';
import { spawnTied, timed } from './process.js';

async function show(lab: Lab, args: string[]): Promise<void> {
  console.log(`\n$ tsplay ${args.join(' ')}`);
  const child = spawnTied([...(await lab.command()), ...args], { cwd: lab.folder, stdio: 'inherit' });
  const [code] = await once(child, 'exit');
  if (code !== 0) throw new Error(`tsplay exited with ${code}`);
}

async function showNodes(lab: Lab): Promise<void> {
  console.log(`\n$ kubectl get nodes -o wide\n${await lab.kubectl(['get', 'nodes', '-o', 'wide'])}`);
}

await timed('demo', async () => {
  const lab = await timed('start a one-node cluster and a blank host', () =>
    Lab.start({ snapshot: existingCluster, guests: ['node2'] }),
  );
  try {
    lab.inventory({ groups: { kube_control_plane: ['node1'], kube_node: ['node2'] } });
    await showNodes(lab);
    await timed('first run', () => show(lab, ['run', 'playbooks/add-node.yaml']));
    await timed('second run', () => show(lab, ['run', 'playbooks/add-node.yaml', '--fail-on-change']));
    await showNodes(lab);
  } finally {
    await lab.stop();
  }
});
