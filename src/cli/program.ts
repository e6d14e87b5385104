import { Command } from 'commander';
import { InputError } from '../document/diagnostic.js';
import { EXIT } from '../run/options.js';
import * as completion from './completion.js';
import { printDiagnostics } from './diagnostics.js';
import * as graph from './graph.js';
import * as init from './init.js';
import * as inventory from './inventory.js';
import * as lint from './lint.js';
import * as run from './run.js';
import * as schema from './schema.js';
import * as vars from './vars.js';
import * as vault from './vault.js';

export function createProgram(version: string): Command {
  const program = new Command('tsplay')
    .description('Runs playbooks over SSH, so that what you declared is what is running.')
    .version(version, '--version')
    .showSuggestionAfterError()
    .addHelpText('after', '\nStart with:\n  tsplay init\n  tsplay run playbooks/add-node.yaml');
  for (const command of [run, lint, graph, init, inventory, vars, vault, schema, completion]) command.register(program);
  return program;
}

export async function main(version: string): Promise<void> {
  // A reader that goes away, as `| head` does, must not end a run half way.
  for (const stream of [process.stdout, process.stderr]) stream.on('error', () => undefined);
  try {
    await createProgram(version).parseAsync();
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    printDiagnostics(error.diagnostics);
    process.exitCode = EXIT.badInput;
  }
}
