import { randomBytes } from 'node:crypto';
import { sh } from '../../transport/script.js';
import { defineModule, succeeded } from '../module.js';
import { describe } from './attributes.js';
import { parseStat, STAT_FORMAT, splitFields } from './inspect.js';
import { hostPath } from './path.js';

export const tempfile = defineModule({
  name: 'tempfile',
  description: 'Makes a private file or folder with a new name, and returns its `path`.',
  example: 'tempfile: { state: directory, suffix: .build }',
  args: {
    state: { type: 'str', choices: ['file', 'directory'], default: 'file', description: 'What to make.' },
    path: { type: 'str', description: "The folder to make it in. By default the host's folder for temporary files." },
    prefix: { type: 'str', default: 'ansible.', description: 'The start of its name.' },
    suffix: { type: 'str', default: '', description: 'The end of its name.' },
  },
  plan({ state, path, prefix, suffix }, context) {
    if (context.check) return { result: { skipped: true, msg: 'tempfile makes nothing under --check' } };
    return {
      result: { changed: true },
      apply: async (host) => {
        // BusyBox's mktemp has no suffixes.
        const name = prefix + randomBytes(6).toString('hex') + suffix;
        const output =
          await host.run(sh`p=${path ? hostPath(path) : sh`\${TMPDIR:-/tmp}`}; case $p in /*) ;; *) p=$PWD/$p;; esac
p=\${p%/}/${name}; umask 077; set -C
${state === 'file' ? sh`true >"$p"` : sh`mkdir "$p"`} && printf '%s\0' "$p" && stat -c ${STAT_FORMAT} "$p"`);
        const { fields, rest } = splitFields(succeeded(output, `make a temporary ${state}`).stdout, 1);
        return { ...describe(parseStat(rest.toString())), path: fields[0] };
      },
    };
  },
});
