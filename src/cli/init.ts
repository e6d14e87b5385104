import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Command } from 'commander';
import { inputError } from '../document/diagnostic.js';
import { fileError } from '../document/read.js';
import { USUAL_PLACES } from '../inventory/inputs.js';
import { quote } from '../transport/script.js';
import { statPath } from '../vars/loader.js';

const INVENTORY = `# The machines of one Kubernetes cluster. Put your own addresses in place of 192.0.2.x.
# Everything else is optional. To see what a host gets and why: tsplay vars node1 --explain

kube_control_plane:
  hosts:
    control1: { ansible_host: 192.0.2.10 }

kube_node:
  hosts:
    # A host's name here becomes its node's name. Add a line for each machine.
    node1: { ansible_host: 192.0.2.11 }
    # node2: { ansible_host: 192.0.2.12, ansible_port: 2222, node_labels: { disk: ssd } }

k8s_cluster:
  children:
    kube_control_plane:
    kube_node:

all:
  vars:
    # Logins follow ~/.ssh/config and the SSH agent. A user other than root needs sudo.
    # ansible_user: root
    # ansible_ssh_private_key_file: ~/.ssh/id_ed25519

    # kubeadm, k3s or k8e.
    # kubernetes_distribution: kubeadm

    # A new cluster needs a version. A node that is added gets the cluster's unless one is given here.
    # kubernetes_version: "1.34.3"

    # Private registries. "tsplay vault encrypt-string" makes a password that is safe to commit.
    # registries:
    #   - host: registry.example.test:5000
    #     ca_file: certs/ca.crt
    #     username: pull
    #     password: change-me
`;

export function register(program: Command): void {
  program
    .command('init')
    .description('write a commented inventory that needs only your addresses')
    .argument('[folder]', 'where to write inventory.yaml', '.')
    .action(init);
}

function init(folder: string): void {
  const existing = USUAL_PLACES.map((place) => join(folder, place)).find((path) => statPath(path));
  if (existing)
    throw inputError(`${existing} already exists`, undefined, 'Edit it, or name another folder: tsplay init FOLDER');
  const file = join(folder, 'inventory.yaml');
  try {
    mkdirSync(folder, { recursive: true });
    writeFileSync(file, INVENTORY, { flag: 'wx' });
  } catch (error) {
    throw fileError('write', file, error);
  }
  const option = file === 'inventory.yaml' ? '' : ` -i ${/^[\w./-]+$/.test(file) ? file : quote(file)}`;
  process.stdout.write(`Wrote ${file}. Put your machines' addresses in it, then run:

  tsplay plan${option}

That changes nothing. It lists what "tsplay apply" would do: make a cluster, or join the nodes to the one that is there.
For a cluster that runs already, "tsplay adopt USER@HOST FOLDER" writes a whole inventory in place of this one.
`);
}
