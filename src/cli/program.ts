import { Command } from 'commander';
import { type Diagnostic, InputError } from '../document/diagnostic.js';
import { EXIT } from '../run/options.js';
import * as adopt from './adopt.js';
import * as cluster from './cluster.js';
import * as completion from './completion.js';
import { printDiagnostics } from './diagnostics.js';
import * as graph from './graph.js';
import * as init from './init.js';
import * as inventory from './inventory.js';
import * as lint from './lint.js';
import { watchOutput } from './output-errors.js';
import * as run from './run.js';
import * as schema from './schema.js';
import * as vars from './vars.js';
import * as vault from './vault.js';

export function createProgram(version: string): Command {
  const program = new Command('tsplay')
    .description('Runs playbooks over SSH, so that what you declared is what is running.')
    .version(version, '--version')
    .showSuggestionAfterError()
    .addHelpText(
      'after',
      '\nStart with these, which change no host:\n  tsplay init    (or, for a cluster that you have: tsplay adopt USER@HOST)\n  tsplay plan',
    );
  for (const command of [run, cluster, lint, graph, init, adopt, inventory, vars, vault, schema, completion])
    command.register(program);
  return program;
}

export async function main(version: string): Promise<void> {
  watchOutput(EXIT.failed);
  process.on('uncaughtException', (error) => {
    printDiagnostics(unexpected(error));
    process.exit(EXIT.failed);
  });
  try {
    await createProgram(version).parseAsync();
  } catch (error) {
    printDiagnostics(error instanceof InputError ? error.diagnostics : unexpected(error));
    process.exitCode = EXIT.badInput;
  }
}

/** An error that nothing has put into the user's words. */
function unexpected(error: unknown): Diagnostic[] {
  const { syscall, message = String(error), stack } = Object(error) as NodeJS.ErrnoException;
  if (syscall === 'uv_cwd')
    return [{ severity: 'error', message: 'the working folder no longer exists', fix: 'Change to one that does.' }];
  const fix = process.env.TSPLAY_DEBUG
    ? stack
    : 'If the input is sound, this is a fault in tsplay. TSPLAY_DEBUG=1 shows where.';
  return [{ severity: 'error', message, fix }];
}
