// npm run bench -- converged-plan: what a plan costs with a cluster's whole upkeep declared. It starts the lab.
import { addHelmTo, CHART, ownArtifacts, putHelmOnPath } from '../test/lab/addons.js';
import { endpointVars, oneHost, restartControllers } from '../test/lab/endpoint.js';
import { Lab } from '../test/lab/lab.js';
import { fetchImages } from '../test/lab/offline.js';
import { measure, table } from './measure.js';

const notes = { name: 'notes', objects: [{ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'notes' } }] };

await putHelmOnPath();
const lab = await Lab.start({ snapshot: oneHost });

const declare = (vars: object): string =>
  lab.inventory({
    groups: { kube_control_plane: ['node1'], kube_node: ['node4'] },
    vars: { ...endpointVars, ...vars },
  });

async function row(what: string): Promise<(string | number)[]> {
  const words = ['run', 'playbooks/plan.yaml', '-i', 'inventory.yaml', '--fail-on-change', '--output', 'json'];
  const { output, cpuSeconds } = await measure([...(await lab.command()), ...words], { cwd: lab.folder });
  const { stats } = JSON.parse(output.trim().split('\n').at(-1) ?? '');
  return [what, stats.node1.roundTrips, stats.node4.roundTrips, cpuSeconds.toFixed(1)];
}

try {
  await restartControllers([lab.guest('node1')]);
  declare({});
  const rows = [await row('the endpoint and the certificates')];
  const artifact_dir = await ownArtifacts(lab);
  await addHelmTo(artifact_dir);
  for (const [name, text] of Object.entries(CHART)) lab.file(name, text);
  declare({
    artifact_dir,
    artifact_images: true,
    backup_schedule: 'daily',
    addons: [notes, { name: 'shop', chart: 'shop' }],
  });
  await fetchImages(lab);
  await lab.apply(['playbooks/apply.yaml', '-e', 'apply_asks=false']);
  rows.push(await row('and backups, images, a manifest and a chart'));
  table(['Declared', 'Round trips of the control-plane host', 'Of the worker', 'Controller CPU seconds'], rows);
} finally {
  await lab.stop();
}
