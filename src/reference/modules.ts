import type { Argument } from '../modules/arguments.js';
import type { Module } from '../modules/module.js';

const TYPES: Record<Argument['type'], string> = {
  str: 'text',
  localPath: 'path on the controller',
  bool: 'boolean',
  int: 'whole number',
  float: 'number',
  list: 'list',
  strings: 'list of text',
  ints: 'list of whole numbers',
  dict: 'mapping',
  raw: 'any',
};

/** The text of docs/modules.md. */
export function moduleReference(modules: readonly Module[]): string {
  const sorted = modules.toSorted((a, b) => (a.name < b.name ? -1 : 1));
  return `${[
    '# Modules',
    "`npm run docs` writes this page from the modules' own definitions. Each module also answers to `ansible.builtin.NAME`.\nAn argument that is not listed is an error. [api.md](api.md) shows how to write a module.",
    sorted.map(({ name }) => `[${name}](#${name})`).join(' · '),
    ...sorted.flatMap(section),
  ].join('\n\n')}\n`;
}

function section({
  name,
  description,
  example,
  args,
  aliases = [],
  oneOf = [],
  exclusive = [],
  freeForm,
  supportsAsync,
}: Module): string[] {
  const notes = [
    aliases.length > 0 && `Also called ${code(aliases)}.`,
    freeForm && `Free-form text is ${code([freeForm])}.`,
    ...oneOf.map((group) => `Needs one of ${code(group)}.`),
    ...exclusive.map((group) => `Takes at most one of ${code(group)}.`),
    supportsAsync && 'Can run with `async`.',
  ].filter(Boolean);
  const rows = Object.entries(args).map(row);
  return [
    `## ${name}`,
    [prose(description), ...notes].join(' '),
    `\`\`\`yaml\n${asListItem(example.trim())}\n\`\`\``,
    ...(rows.length > 0 ? [['| argument | type | default | meaning |', '|---|---|---|---|', ...rows].join('\n')] : []),
  ];
}

function asListItem(task: string): string {
  return task.startsWith('- ') ? task : `- ${task.replaceAll('\n', '\n  ')}`;
}

function row([name, argument]: [string, Argument]): string {
  const { type, choices, aliases = [], required, secret, description } = argument;
  const fallback =
    argument.default === undefined
      ? ''
      : code([
          typeof argument.default === 'string' && argument.default.trim()
            ? argument.default
            : JSON.stringify(argument.default),
        ]);
  const cells = [
    code([name, ...aliases]),
    choices ? `${type === 'strings' || type === 'list' ? 'list of ' : ''}${code(choices)}` : TYPES[type],
    required ? 'required' : fallback,
    prose(description) + (secret ? ' Masked in output.' : ''),
  ];
  return `| ${cells.map((cell) => cell.replaceAll('|', '\\|').replaceAll('\n', ' ')).join(' | ')} |`;
}

function code(words: readonly (string | number)[]): string {
  return words.map((word) => `\`${word}\``).join(', ');
}

function prose(text: string): string {
  return text.replace(/`[^`]*`|</g, (found) => (found === '<' ? '&lt;' : found));
}
