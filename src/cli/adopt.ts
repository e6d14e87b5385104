import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Command } from 'commander';
import type { Value } from '../document/value.js';
import { DEFAULT_FORKS } from '../load/options.js';
import { packageRoot } from '../playbook/bundled.js';
import type { RunEvent } from '../run/events.js';
import { addInputOptions } from './inputs.js';
import { addReportOptions } from './reports.js';
import { addLoginOptions, type Options as RunOptions, runPlaybook, wholeNumber } from './run.js';

interface Options extends RunOptions {
  readonly jump?: boolean;
}

export function register(program: Command): void {
  const command = program
    .command('adopt')
    .description('read a running cluster, change nothing, and write an inventory for it')
    .argument('<host>', 'a control-plane host: user@host:port, or a name from ~/.ssh/config or the inventory')
    .argument('[folder]', 'where to write inventory.yaml and group_vars', '.');
  addInputOptions(command)
    .option('-l, --limit <pattern>', 'read only these nodes; may be repeated', (value, earlier?: string) =>
      earlier ? `${earlier},${value}` : value,
    )
    .option('--jump', 'reach the nodes through the host')
    .option('-f, --forks <count>', `how many nodes are read at a time (default: ${DEFAULT_FORKS})`, wholeNumber(1))
    .option('-C, --check', 'write nothing')
    .option('-D, --diff', 'show the files, but for the secrets');
  addLoginOptions(command).option(
    '-v, --verbose',
    "show each task's result",
    (_value, level?: number) => (level ?? 0) + 1,
  );
  addReportOptions(command).action(adopt);
}

async function adopt(host: string, folder: string, options: Options): Promise<void> {
  const { limit, jump, vaultId = [], vaultPasswordFile = [], askVaultPass, extraVars = [] } = options;
  const vaultFlags = [
    ...vaultId.flatMap((id) => ['--vault-id', id]),
    ...vaultPasswordFile.flatMap((file) => ['--vault-password-file', file]),
    ...(askVaultPass ? ['-J'] : []),
  ];
  const literal = (text: string): string => `!unsafe ${JSON.stringify(text)}`;
  const vars = [
    `adopt_host: ${literal(host)}`,
    `adopt_folder: ${literal(folder)}`,
    `adopt_vault_flags: [${vaultFlags.map(literal).join(', ')}]`,
    ...(limit === undefined ? [] : [`adopt_limit: ${literal(limit)}`]),
    ...(jump ? ['adopt_jump: true'] : []),
  ];
  let next: Value | undefined;
  const onEvent = (event: RunEvent): void => {
    if (event.type === 'task' && event.module === 'adopt_write') next = event.result?.next;
  };
  const again = (): string[] => [
    'tsplay',
    'adopt',
    host,
    existsSync(join(folder, 'inventory.yaml')) ? 'NEW_FOLDER' : folder,
  ];
  await runPlaybook(join(packageRoot, 'playbooks/adopt.yaml'), {
    ...options,
    limit: undefined,
    extraVars: [...extraVars, `{ ${vars.join(', ')} }`],
    onEvent,
    again,
  });
  if (next && !options.check && options.output !== 'json')
    process.stdout.write(`\nNext, see that the plan is empty:\n\n  ${next}\n`);
}
