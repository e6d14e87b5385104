// What the scenarios about backups share.
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { type Lab, log } from './lab.js';
import { run } from './process.js';

export const BACKUP = ['playbooks/backup-cluster.yaml'];

export const restoring = (file: string, confirms = true): string[] => [
  ...['playbooks/restore-cluster.yaml', '-e', `backup_file=${file}`],
  ...(confirms ? ['-e', 'restore_confirm=true'] : []),
];

export const writeSecret = (lab: Lab, name: string): Promise<string> =>
  lab.kubectl(['create', 'secret', 'generic', name, `--from-literal=word=${name}-sesame`]);

/** Empty if there is no such Secret. */
export async function readSecret(lab: Lab, name: string): Promise<string> {
  return atob(await lab.kubectl(['get', 'secret', name, '--ignore-not-found', '-o', 'jsonpath={.data.word}']));
}

/** A copy of an archive with a shell script run on its files, and its checksums made again. */
export async function repacked(lab: Lab, from: string, name: string, script: string): Promise<string> {
  const folder = join(lab.folder, `${name}.files`);
  mkdirSync(folder);
  const sums = 'rm SHA256SUMS && find . -type f -exec sha256sum {} + >../sums && mv ../sums SHA256SUMS';
  await run([
    'sh',
    '-ec',
    `cd "$0" && tar -xzf ../"$1" && ${script} && ${sums} && tar -czf ../"$2" *`,
    folder,
    from,
    name,
  ]);
  return name;
}

/** Puts what a failure needs into the lab's log. */
export async function logState(lab: Lab): Promise<void> {
  const script = `journalctl -u tsplay-backup -n 20 -o cat; journalctl -u kubelet -n 15 -o cat | cut -c 1-300
    tail -n 8 /var/log/pods/kube-system_*/*/*.log | cut -c 1-300; ls -la /var/lib/etcd* /var/lib/tsplay /etc/kubernetes/*`;
  for (const guest of lab.guests) log(`${guest.name}\n${(await guest.attempt(script)).stdout}`);
}
