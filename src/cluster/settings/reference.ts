import { otherNamesOf } from '../foreign/translate.js';
import type { Entries, Setting } from './setting.js';

const INTRODUCTION = `# Settings

\`npm run docs\` writes this page from the table that the checks and the plan read. A setting is an ordinary
[variable](variables.md). Null and empty text mean that it is not declared. [Roles](roles.md#how-settings-are-checked)
says how settings are checked. A setting with nothing under "a change" only steers a run.
[Other tools' settings](other-tools.md) become these.`;

/** The text of docs/settings.md. */
export function settingsReference(sections: Readonly<Record<string, Entries>>): string {
  const head = ['| setting | type | default | meaning | a change | running value |', '|---|---|---|---|---|---|'];
  const tables = Object.entries(sections).map(
    ([title, settings]) => `## ${title}\n\n${[...head, ...Object.entries(settings).map(row)].join('\n')}`,
  );
  return `${[INTRODUCTION, ...tables].join('\n\n')}\n`;
}

function row([name, entry]: [string, Setting]): string {
  const { shape, shown, description, effect, observed = '' } = entry;
  const value = entry.default;
  const fallback = shown ?? (value === '' ? '' : `\`${typeof value === 'string' ? value : JSON.stringify(value)}\``);
  const also = otherNamesOf(name)
    .map((other) => ` \`${other}\` is read too.`)
    .join('');
  const cells = [`\`${name}\``, shape.kind, fallback, description + also, 'how' in effect ? effect.how : '', observed];
  return `| ${cells.map((cell) => cell.replaceAll('|', '\\|')).join(' | ')} |`;
}
