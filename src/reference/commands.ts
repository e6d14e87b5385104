import type { Argument, Command, Option } from 'commander';

/** The text of docs/commands.md. */
export function commandReference(program: Command): string {
  const commands = commandsUnder(program);
  const overview = commands.map((command) => [
    `[\`${nameOf(command)}\`](#${anchorOf(command)})`,
    sentence(command.description()),
  ]);
  return `${[
    '# Commands and flags',
    '`npm run docs` writes this page from the program itself. `tsplay COMMAND --help` prints the same, and\n`tsplay --version` the version. [Output](output.md#exit-codes) has the exit codes.',
    table(['command', 'what it does'], overview),
    ...commands.flatMap(section),
  ].join('\n\n')}\n`;
}

/** Those that do something, and do not only hold others. */
function commandsUnder(parent: Command): Command[] {
  const visible = parent.createHelp().visibleCommands(parent);
  return parent.commands
    .filter((command) => visible.includes(command))
    .flatMap((command) => (command.commands.length > 0 ? commandsUnder(command) : command));
}

function nameOf(command: Command): string {
  return command.parent ? `${nameOf(command.parent)} ${command.name()}` : command.name();
}

function anchorOf(command: Command): string {
  return nameOf(command).replaceAll(' ', '-');
}

function section(command: Command): string[] {
  const help = command.createHelp();
  const rows = [
    ...help.visibleArguments(command).map((argument) => row(argument.name(), argument)),
    ...help.visibleOptions(command).flatMap((option) => (option.long === '--help' ? [] : [row(option.flags, option)])),
  ];
  return [
    `## ${nameOf(command)}`,
    sentence(command.description()),
    `\`\`\`\n${nameOf(command)} ${command.usage()}\n\`\`\``,
    ...(rows.length > 0 ? [table(['argument or flag', 'meaning'], rows)] : []),
  ];
}

function row(name: string, { description, argChoices, defaultValue }: Argument | Option): string[] {
  const hasDefault = typeof defaultValue === 'string' || typeof defaultValue === 'number';
  const notes = [
    description && sentence(description),
    argChoices && `One of ${argChoices.map((choice) => `\`${choice}\``).join(', ')}.`,
    hasDefault && `The default is \`${defaultValue}\`.`,
  ];
  return [`\`${name}\``, notes.filter(Boolean).join(' ')];
}

function sentence(text: string): string {
  return `${text
    .replace(/^(?!json|github|\w+=)[a-z]/, (first) => first.toUpperCase())
    .replace(/[<*]/g, '\\$&')
    .replace(/\.$/, '')}.`;
}

function table(heads: readonly string[], rows: readonly (readonly string[])[]): string {
  const line = (cells: readonly string[]): string =>
    `| ${cells.map((cell) => cell.replaceAll('|', '\\|')).join(' | ')} |`;
  return [line(heads), `|${heads.map(() => '---|').join('')}`, ...rows.map(line)].join('\n');
}
