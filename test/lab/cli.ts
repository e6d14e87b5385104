// npm run lab -- up|ssh|reset|down: a lab that stays up to play with.
import { fork, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { copyFileSync, existsSync, mkdirSync, openSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { fileURLToPath } from 'node:url';
import { existingCluster } from './cluster.js';
import { calmScheduler, emulatedControlPlane } from './emulation.js';
import { Lab, type LabOptions, stateRoot } from './lab.js';
import { waitFor } from './process.js';

const USAGE = `Usage: npm run lab -- COMMAND
  up [--blank]          start a cluster on node1 and a blank node2; with --blank, both are blank
  ssh [GUEST] [COMMAND] log in to a guest (default: node1)
  reset [--blank]       down, then up
  down                  stop the guests and discard their changes`;

const TITLE = 'tsplay-lab';
const stateFile = join(stateRoot, 'up.json');
const inventoryFile = join(stateRoot, 'inventory.yaml');
const kubeconfigFile = join(stateRoot, 'kubeconfig');

interface State {
  version: 1;
  pid: number;
  keyFile: string;
  knownHosts: string;
  sshPorts: Record<string, number>;
}

function runningState(): State | undefined {
  try {
    const state: State = JSON.parse(readFileSync(stateFile, 'utf8'));
    // After a reboot, the id may be another program's.
    return readFileSync(`/proc/${state.pid}/cmdline`, 'utf8').startsWith(TITLE) ? state : undefined;
  } catch {
    return undefined;
  }
}

const optionsFor = (blank: boolean): LabOptions => ({
  snapshot: blank ? undefined : existingCluster,
  guests: ['node1', 'node2'],
});

/** The background process that owns the guests. */
async function serve(blank: boolean): Promise<void> {
  process.title = TITLE;
  const lab = await Lab.start(optionsFor(blank));
  // Blank guests are to run a control plane themselves.
  if (blank) await Promise.all(lab.guests.map(calmScheduler));
  const vars = blank ? emulatedControlPlane : {};
  copyFileSync(lab.inventory({ groups: { kube_control_plane: ['node1'], kube_node: ['node2'] }, vars }), inventoryFile);
  if (!blank) writeFileSync(kubeconfigFile, readFileSync(await lab.kubeconfig()), { mode: 0o600 });
  const state: State = {
    version: 1,
    pid: process.pid,
    keyFile: lab.keyFile,
    knownHosts: join(lab.folder, 'known_hosts'),
    sshPorts: Object.fromEntries(lab.guests.map((guest) => [guest.name, guest.ports.ssh])),
  };
  writeFileSync(stateFile, JSON.stringify(state));
  process.send?.('up');
  await once(process, 'SIGTERM');
  await lab.stop();
  for (const file of [inventoryFile, kubeconfigFile, stateFile]) rmSync(file, { force: true });
}

async function up(blank: boolean): Promise<void> {
  if (runningState()) throw new Error('The lab is already up. "reset" starts it afresh.');
  // What is missing is built here, where its progress shows and sudo can ask for a password.
  await Lab.build(optionsFor(blank));
  mkdirSync(stateRoot, { recursive: true });
  const logFile = join(stateRoot, 'up.log');
  const log = openSync(logFile, 'w');
  const child = fork(fileURLToPath(import.meta.url), ['serve', ...(blank ? ['--blank'] : [])], {
    detached: true,
    stdio: ['ignore', log, log, 'ipc'],
  });
  const [answer] = await Promise.race([once(child, 'message'), once(child, 'exit')]);
  if (answer !== 'up') throw new Error(readFileSync(logFile, 'utf8'));
  child.disconnect();
  child.unref();
  const playbook = blank ? 'create-cluster' : 'add-node';
  console.log(`The lab is up. Try:\n  npx tsplay run playbooks/${playbook}.yaml -i ${relative('.', inventoryFile)}`);
  if (existsSync(kubeconfigFile)) console.log(`  kubectl --kubeconfig ${relative('.', kubeconfigFile)} get nodes`);
}

async function down(): Promise<void> {
  const state = runningState();
  if (!state) return;
  process.kill(state.pid, 'SIGTERM');
  await waitFor('the lab to stop', async () => !runningState(), { seconds: 60, every: 0.1 });
}

function ssh([name = 'node1', ...command]: string[]): void {
  const state = runningState();
  if (!state) throw new Error('The lab is not up. Start it with: npm run lab -- up');
  const port = state.sshPorts[name];
  if (!port) throw new Error(`There is no guest "${name}". The lab has ${Object.keys(state.sshPorts).join(' and ')}.`);
  const options = [
    '-F',
    'none',
    '-i',
    state.keyFile,
    '-o',
    `UserKnownHostsFile="${state.knownHosts}"`,
    '-p',
    `${port}`,
  ];
  process.exitCode = spawnSync('ssh', [...options, 'root@127.0.0.1', ...command], { stdio: 'inherit' }).status ?? 1;
}

async function main([command, ...args]: string[]): Promise<void> {
  if (command === 'ssh') return ssh(args);
  if (args.some((argument) => argument !== '--blank')) throw new Error(USAGE);
  const blank = args.length > 0;
  if (command === 'serve') return serve(blank);
  if (command === 'up') return up(blank);
  if (command === 'down') return down();
  if (command === 'reset') return down().then(() => up(blank));
  throw new Error(USAGE);
}

await main(process.argv.slice(2)).catch((error: Error) => {
  console.error(error.message);
  process.exit(1);
});
