import type { Value } from '../../document/value.js';
import { planRemove, planWrite } from '../files/write.js';
import { defineModule, TaskFailure } from '../module.js';
import { fetchBytes, isUrl } from './download.js';
import { isArmored, requireKeys } from './openpgp.js';
import { inOrder, joinLines } from './steps.js';

const KEYRINGS = '/etc/apt/keyrings';
const FIELD_NAMES: Readonly<Record<string, string>> = { name: 'X-Repolib-Name', uris: 'URIs' };

function field(argument: string, value: Value): string {
  const name =
    FIELD_NAMES[argument] ?? argument.replaceAll('_', '-').replace(/\b\w/g, (letter) => letter.toUpperCase());
  const text = typeof value === 'boolean' ? (value ? 'yes' : 'no') : [value].flat().join(' ').trim();
  if (!/[\r\n]/.test(text)) return `${name}: ${text}`;
  if (argument !== 'signed_by') throw new TaskFailure(`"${argument}" must be a single line`);
  return [`${name}:`, ...text.split('\n').map((line) => `    ${line.trim() || '.'}`)].join('\n');
}

export const deb822Repository = defineModule({
  name: 'deb822_repository',
  description:
    'Writes or removes an apt source in /etc/apt/sources.list.d/NAME.sources. It does not update the package lists.',
  example:
    'deb822_repository: { name: example, uris: "https://packages.example.test/debian", suites: stable, components: main, signed_by: /etc/apt/keyrings/example.asc }',
  args: {
    name: { type: 'str', required: true, description: 'What the source is called. Its file is named after it.' },
    state: { type: 'str', default: 'present', choices: ['present', 'absent'], description: 'Whether the file exists.' },
    types: {
      type: 'strings',
      default: 'deb',
      choices: ['deb', 'deb-src'],
      description: 'Binary packages, sources or both.',
    },
    uris: { type: 'strings', description: 'Where the repository is.' },
    suites: { type: 'strings', description: 'Its suites, or a path that ends in a slash.' },
    components: { type: 'strings', description: 'Its components, such as `main`.' },
    architectures: { type: 'strings', description: 'The architectures to fetch lists for.' },
    languages: { type: 'strings', description: 'The languages to fetch descriptions in.' },
    targets: { type: 'strings', description: 'The kinds of list to fetch.' },
    signed_by: {
      type: 'str',
      description: `Its key: a path on the host, a fingerprint, the key as text, or a URL to save in ${KEYRINGS}.`,
    },
    enabled: { type: 'bool', description: 'Whether apt uses it.' },
    trusted: { type: 'bool', description: 'Trust it without a signature.' },
    allow_insecure: { type: 'bool', description: 'Allow it to be unsigned.' },
    allow_weak: { type: 'bool', description: 'Allow a weak signature.' },
    allow_downgrade_to_insecure: { type: 'bool', description: 'Allow it to stop being signed.' },
    by_hash: { type: 'bool', description: 'Fetch lists by their checksum.' },
    pdiffs: { type: 'bool', description: 'Fetch only what changed in a list.' },
    check_date: { type: 'bool', description: 'Refuse a list from the future.' },
    check_valid_until: { type: 'bool', description: 'Refuse a list that has expired.' },
    date_max_future: { type: 'int', description: 'How many seconds in the future a list may be.' },
    inrelease_path: { type: 'str', description: 'Where its InRelease file is.' },
    mode: { type: 'raw', default: '0644', description: 'The permissions of the file.' },
  },
  async plan({ state, mode, ...settings }, context) {
    const slug = settings.name
      .toLowerCase()
      .replace(/[_\s]+/g, '-')
      .replace(/[^a-z0-9-]/g, '');
    if (!slug) throw new TaskFailure(`"name" needs a letter or digit to make a file name from`);
    const dest = `/etc/apt/sources.list.d/${slug}.sources`;
    if (state === 'absent') {
      const paths = [dest, `${KEYRINGS}/${slug}.asc`, `${KEYRINGS}/${slug}.gpg`];
      return inOrder({ dest, repo: null }, ...(await Promise.all(paths.map((path) => planRemove(context, path)))));
    }
    if (!settings.uris?.length || !settings.suites?.length)
      throw new TaskFailure('a source needs the arguments "uris" and "suites"');
    const url = settings.signed_by !== undefined && isUrl(settings.signed_by) ? settings.signed_by : undefined;
    const key = url === undefined ? undefined : await fetchBytes(context, url);
    if (key) requireKeys(key, 'what "signed_by" points to');
    const keyFile = key && `${KEYRINGS}/${slug}.${isArmored(key) ? 'asc' : 'gpg'}`;
    const repo = joinLines(
      Object.entries({ ...settings, signed_by: keyFile ?? settings.signed_by })
        .sort(([one], [other]) => (one < other ? -1 : 1))
        .flatMap(([argument, value]) => (value === undefined ? [] : field(argument, value))),
    );
    const plans = await Promise.all([
      key && keyFile ? planWrite(context, { path: keyFile, mode: '0644', parents: { mode: '0755' } }, key) : undefined,
      planWrite(context, { path: dest, mode }, repo),
    ]);
    return inOrder({ repo, dest, key_filename: keyFile ?? null }, ...plans);
  },
});
