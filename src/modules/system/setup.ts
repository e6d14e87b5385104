import { globPattern } from '../../document/glob.js';
import { didYouMean } from '../../document/suggest.js';
import type { Value } from '../../document/value.js';
import { unlessUndefined } from '../../template/source.js';
import { defineModule, TaskFailure } from '../module.js';
import type { Collector } from './facts/collector.js';
import { distribution, lsb, packageManager, serviceManager } from './facts/distribution.js';
import { gather } from './facts/gather.js';
import { hardware, virtualization } from './facts/hardware.js';
import { localFacts } from './facts/local.js';
import { network } from './facts/network.js';
import { dateTime, dns, environment, hostKeys, kernelCommandLine, platform, security, user } from './facts/platform.js';
import { python } from './facts/python.js';
import { storage } from './facts/storage.js';

// Network comes first, so that an interface named like another fact cannot replace it.
const COLLECTORS = [
  network,
  platform,
  distribution,
  lsb,
  packageManager,
  serviceManager,
  user,
  dateTime,
  environment,
  kernelCommandLine,
  dns,
  security,
  hostKeys,
  hardware,
  storage,
  virtualization,
];

function select(all: readonly Collector[], subsets: readonly string[]): Collector[] {
  const minimal = all.filter((collector) => !collector.optional);
  const named = (name: string): readonly Collector[] => {
    if (name === 'all' || name === 'min') return name === 'all' ? all : minimal;
    return all.filter((collector) => collector.subsets.includes(name));
  };
  const wanted = subsets.filter((name) => !name.startsWith('!'));
  const unknown = wanted.find((name) => named(name).length === 0);
  if (unknown !== undefined) {
    const known = ['all', 'min', ...new Set(all.flatMap((collector) => collector.subsets))];
    throw new TaskFailure(
      `gather_subset has no subset "${unknown}". ${didYouMean(unknown, known) ?? `It has: ${known.join(', ')}.`}`,
    );
  }
  const unwanted = subsets.filter((name) => name.startsWith('!')).map((name) => name.slice(1));
  const excluded = unwanted.flatMap((name) => (name === 'all' ? all.filter(({ optional }) => optional) : named(name)));
  const explicit = wanted.filter((name) => name !== 'all').flatMap(named);
  const base = wanted.includes('all') || subsets.length === 0 ? all : minimal;
  return all.filter((one) => explicit.includes(one) || (base.includes(one) && !excluded.includes(one)));
}

export const setup = defineModule({
  name: 'setup',
  aliases: ['gather_facts', 'ansible.builtin.gather_facts'],
  description:
    'Gathers facts about the host in one round trip. Each is then a variable under two names, such as `ansible_os_family` and `ansible_facts.os_family`.',
  example: "setup: { gather_subset: ['!all', network] }",
  args: {
    gather_subset: {
      type: 'strings',
      default: ['all'],
      description:
        'Which facts to gather: `all`, `min`, `hardware`, `network`, `virtual`, or a finer name such as `distribution`. `!NAME` leaves one out; `min` is gathered unless `!min` is given.',
    },
    filter: { type: 'strings', default: [], description: 'Keep only the facts whose name matches one of these globs.' },
    fact_path: {
      type: 'str',
      default: '/etc/ansible/facts.d',
      description: 'The folder on the host whose `*.fact` files (JSON, INI, or programs) become `ansible_local`.',
    },
    gather_timeout: {
      type: 'int',
      default: 10,
      description: 'Seconds to allow a step that may hang: name look-ups, sizes of mounts, and `*.fact` programs.',
    },
  },
  volatile: true,
  setsFacts: true,
  leftToAnsible: ['parallel'],
  async plan(args, context) {
    const interpreter = (): Value | undefined =>
      unlessUndefined(() => context.target.get('ansible_python_interpreter'));
    const forRoles = context.dialect === 'jinja' ? [python(interpreter())] : [];
    const collectors = select([...COLLECTORS, ...forRoles, localFacts(args.fact_path)], args.gather_subset);
    const facts = await gather(collectors, context, args.gather_timeout);
    const patterns = args.filter.map((glob) => globPattern(glob));
    const kept = Object.entries(facts)
      .filter(([name]) => patterns.length === 0 || patterns.some((is) => is.test(name) || is.test(`ansible_${name}`)))
      .map(([name, value]) => [`ansible_${name}`, value]);
    const about = patterns.length === 0 && { gather_subset: args.gather_subset, module_setup: true };
    return { result: { changed: false, ansible_facts: { ...Object.fromEntries(kept), ...about } } };
  },
});
