import { type Command, Option } from 'commander';
import { inputError } from '../document/diagnostic.js';
import { didYouMean } from '../document/suggest.js';
import { declaredVariables, graphLines, listInventory } from '../inventory/listing.js';
import { Resolver } from '../vars/resolver.js';
import { MASK } from '../vars/secrets.js';
import { addInputOptions, type InputOptions, loadInputs, requireHost } from './inputs.js';
import { jsonText, reportProblems } from './show.js';

interface Options extends InputOptions {
  readonly list?: boolean;
  readonly host?: string;
  readonly limit?: string;
  readonly playbookDir?: string;
  readonly showSecrets?: boolean;
}

export function register(program: Command): void {
  const command = program
    .command('inventory')
    .description('show the hosts and groups of an inventory')
    .argument('[group]', 'the group to draw', 'all')
    .addOption(new Option('--graph', 'draw groups and hosts as a tree (the default)').conflicts(['list', 'host']))
    .addOption(new Option('--list', 'print groups and variables as JSON, as ansible-inventory does').conflicts('host'))
    .option('--host <name>', "print one host's variables, as declared, as JSON")
    .option('-l, --limit <pattern>', 'show only these hosts')
    .option('--playbook-dir <folder>', 'also read the group_vars and host_vars in this folder')
    .option('--show-secrets', 'do not mask passwords and what comes from a vault');
  addInputOptions(command).action(showInventory);
}

async function showInventory(group: string, options: Options): Promise<void> {
  const { problems, loader, inventory, extraVars } = await loadInputs(options, { playbookDir: options.playbookDir });
  loader.checkVaultPassword();
  reportProblems(problems, loader.secrets);
  const hosts = options.limit === undefined ? inventory.hosts() : inventory.match(options.limit);
  if (hosts.length === 0 && options.limit !== undefined) throw inputError(`no host matches "${options.limit}"`);
  if (!inventory.hasGroup(group)) {
    throw inputError(`there is no group "${group}"`, undefined, didYouMean(group, inventory.groups().keys()));
  }
  if (!options.list && options.host === undefined) {
    process.stdout.write(`${[...graphLines(inventory.group(group), new Set(hosts))].join('\n')}\n`);
    return;
  }
  if (group !== 'all') throw inputError('a group can be named only with --graph', undefined, `Use --limit ${group}.`);
  const resolver = new Resolver({ inventory, loader, extraVars });
  const variables = declaredVariables(resolver, options.showSecrets ?? false);
  const shown =
    options.host === undefined
      ? listInventory(inventory, hosts, variables)
      : variables(requireHost(inventory, options.host));
  const text = jsonText(shown, 4);
  if (!options.showSecrets && text.includes(MASK))
    process.stderr.write('Secrets are masked. --show-secrets prints them.\n');
  process.stdout.write(`${text}\n`);
}
