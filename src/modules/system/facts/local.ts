import { type Dict, put, type Value } from '../../../document/value.js';
import { sh } from '../../../transport/script.js';
import type { Collector } from './collector.js';

/** Facts that the host's owner left in `folder`: JSON or INI files, or programs that print either. */
export function localFacts(folder: string): Collector {
  return {
    subsets: ['local'],
    commands: {
      local: sh`for file in ${folder}/*.fact; do
  [ -f "$file" ] || continue
  printf '%s\000' "\${file##*/}"
  if [ -x "$file" ]; then $limit "$file"; else cat -- "$file"; fi
  printf '\000%s\000' "$?"
done`,
    },
    read(found) {
      const pieces = found.output('local').split('\0');
      const local: Dict = {};
      for (let index = 0; index + 2 < pieces.length; index += 3) {
        const [name = '', text = '', rc] = pieces.slice(index);
        const value = rc === '0' ? parseFact(text) : undefined;
        const problem = `${folder}/${name} ${rc === '0' ? 'is neither JSON nor INI' : `failed with status ${rc}`}`;
        if (value === undefined) found.warn(problem);
        put(local, name.slice(0, -'.fact'.length), value === undefined ? problem : value);
      }
      return { local };
    },
  };
}

function parseFact(text: string): Value | undefined {
  try {
    return JSON.parse(text) as Value;
  } catch {
    return parseSections(text);
  }
}

function parseSections(text: string): Dict | undefined {
  const sections: Dict = {};
  let section: Dict | undefined;
  for (const line of text.split('\n').map((whole) => whole.trim())) {
    if (/^([#;]|$)/.test(line)) continue;
    const [, heading, key, value = ''] = /^(?:\[(.+)\]|([^=:]+?)\s*[=:]\s*(.*))$/.exec(line) ?? [];
    if (heading !== undefined) {
      section = {};
      put(sections, heading, section);
    } else if (section && key !== undefined) put(section, key.toLowerCase(), value);
    else return undefined;
  }
  return sections;
}
