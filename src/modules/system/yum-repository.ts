import type { Value } from '../../document/value.js';
import type { Argument } from '../arguments.js';
import { attributeArguments } from '../files/attributes.js';
import { planEdit } from '../files/edit.js';
import { inside } from '../files/path.js';
import { defineModule, TaskFailure } from '../module.js';
import { joinLines, singleLines, textLines } from './steps.js';

function option(type: Argument['type'], more: Partial<Argument> = {}): Argument {
  return { type, description: 'Written as the option of this name; see dnf.conf(5).', ...more };
}

const each = (type: Argument['type'], names: string): Record<string, Argument> =>
  Object.fromEntries(names.split(' ').map((name) => [name, option(type)]));

const OPTIONS: Readonly<Record<string, Argument>> = {
  ...each('strings', 'baseurl gpgkey includepkgs'),
  ...each('bool', 'enabled gpgcheck repo_gpgcheck countme enablegroups module_hotfixes s3_enabled skip_if_unavailable'),
  ...each('bool', 'keepalive protect'),
  ...each('str', 'metalink mirrorlist metadata_expire priority cost bandwidth throttle timeout retries ip_resolve'),
  ...each('str', 'failovermethod gpgcakey include proxy proxy_username username'),
  exclude: option('strings', { aliases: ['excludepkgs'] }),
  password: option('str', { secret: true }),
  proxy_password: option('str', { secret: true }),
  sslverify: option('bool', { aliases: ['validate_certs'] }),
  sslcacert: option('str', { aliases: ['ca_cert'] }),
  sslclientcert: option('str', { aliases: ['client_cert'] }),
  sslclientkey: option('str', { aliases: ['client_key'] }),
};

function optionLine(name: string, value: Value): string {
  const items = [value].flat().map((item) => String(typeof item === 'boolean' ? Number(item) : item).trim());
  singleLines({ [name]: items.join('') });
  return `${name} = ${items.join(name === 'baseurl' || name === 'gpgkey' ? '\n\t' : ' ')}`;
}

/** Replaces one section and leaves the others as they are written. */
function setSection(text: string | undefined, name: string, body: readonly string[] | undefined): string | undefined {
  const before = textLines(text);
  const start = before.findIndex((line) => line.trim() === `[${name}]`);
  if (start < 0 && !body) return text;
  const next = before.findIndex((line, index) => index > start && line.startsWith('['));
  const section = body ? [`[${name}]`, ...body, ''] : [];
  const after =
    start < 0
      ? [...before, ...section]
      : before.toSpliced(start, (next < 0 ? before.length : next) - start, ...section);
  return after.some((line) => line.startsWith('[')) ? joinLines(after) : undefined;
}

export const yumRepository = defineModule({
  name: 'yum_repository',
  description: 'Keeps one repository in a .repo file for dnf or yum. The file goes with its last repository.',
  example: 'yum_repository: { name: example, description: Example, baseurl: "https://packages.example.test/el9" }',
  args: {
    name: { type: 'str', required: true, description: "The repository's id." },
    description: { type: 'str', description: 'Its name for people.' },
    state: {
      type: 'str',
      default: 'present',
      choices: ['present', 'absent'],
      description: 'Whether it is in the file.',
    },
    file: { type: 'str', description: 'The file, without `.repo`. `name` if left out.' },
    reposdir: { type: 'str', default: '/etc/yum.repos.d', description: 'The folder of the file.' },
    ...attributeArguments,
    ...OPTIONS,
  },
  async plan(args, context) {
    const { name, state, description } = args;
    if (!/^[\w.:-]+$/.test(name))
      throw new TaskFailure(`"${name}" is not a repository id: use letters, digits and "-_.:"`);
    const given = Object.entries(args as Record<string, Value>).filter(([key]) => Object.hasOwn(OPTIONS, key));
    const present = state === 'present';
    if (present && (description === undefined || !given.some(([key]) => /^(baseurl|metalink|mirrorlist)$/.test(key)))) {
      throw new TaskFailure('a repository needs "description" and one of "baseurl", "metalink" and "mirrorlist"');
    }
    const body = [...given, ['name', description ?? ''] as const].map(([key, value]) => optionLine(key, value)).sort();
    const { owner, group, mode, seuser, serole, setype, selevel } = args;
    const path = inside(args.reposdir, `${args.file ?? name}.repo`);
    return planEdit(context, { path, owner, group, mode, seuser, serole, setype, selevel }, (text) => ({
      text: setSection(text, name, present ? body : undefined),
      result: { repo: name, state },
    }));
  },
});
