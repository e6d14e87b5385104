import type { Scope } from '../../../template/template.js';
import { SOURCES } from '../../settings/binaries.js';
import { findDeclaredFile, findDeclaredPath } from '../../settings/files.js';
import { group, STEERS, setting } from '../../settings/setting.js';
import {
  type Fault,
  flag,
  listOf,
  mapping,
  record,
  refined,
  several,
  type TypeOf,
  text,
  textThat,
  version,
  wholeNumber,
  word,
} from '../../settings/shape.js';
import { isBefore } from '../../version.js';
import { objectFault, PRECIOUS } from './objects.js';

const label = (most: number, example: string) =>
  textThat(
    `at most ${most} small letters, digits and dashes`,
    new RegExp(`^[a-z0-9]([a-z0-9-]{0,${most - 2}}[a-z0-9])?$`),
    example,
  );

const url = textThat('a URL', /^https?:\/\/\S+$/, 'https://charts.example.test');

const entry = record(
  {
    name: label(53, 'metrics-server'),
    namespace: label(63, 'kube-system'),
    manifest: several(word),
    objects: listOf(mapping, '[{ apiVersion: v1, kind: Namespace, metadata: { name: a } }]'),
    chart: textThat("a chart's path or name", /^[^-\s]/, 'charts/mine'),
    repo: url,
    version: refined(text, (value) =>
      /^v?\d+\.\d+\.\d+[\w.+-]*$/.test(value)
        ? undefined
        : { message: 'must be one exact version', fix: 'Write it as in "1.18.2".' },
    ),
    values: mapping,
    take_over: flag,
    wait: flag,
    ignore: several(textThat("an object's kind and name", /^[A-Z]\w*\/\S+$/, 'Deployment/web')),
  },
  ['name'],
);

export type Entry = TypeOf<typeof entry>;

export const ADDONS = {
  addons: setting({
    shape: listOf(entry, '[{ name: metrics, manifest: metrics.yaml }]'),
    default: [],
    description: 'The [manifests and charts](addons.md) that the cluster runs, in the order in which they are applied.',
    effect: { kind: 'live', how: '`tsplay apply` applies it, and deletes what is no longer declared.' },
    observed: "Each object against the API server's dry run of it, and Helm's record of the release.",
  }),
  addons_delete: setting({
    shape: several(
      textThat(
        `one of ${PRECIOUS.join(', ')}, with or without a name`,
        new RegExp(`^(${PRECIOUS.join('|')})(/[^/ ]+)?$`),
        'Namespace/monitoring',
      ),
    ),
    default: [],
    description: 'The namespaces, CRDs, volumes and claims that [pruning](addons.md#pruning) may delete.',
    effect: STEERS,
  }),
  addons_timeout: setting({
    shape: wholeNumber(1),
    default: 600,
    description: 'Seconds for each wait of an add-on.',
    effect: STEERS,
  }),
  helm_version: setting({
    shape: refined(version, (value) =>
      isBefore(value, '4.0') ? { message: `is ${value}`, fix: 'Use Helm 4, which applies on the server.' } : undefined,
    ),
    default: '4.2.0',
    description: 'The Helm that installs charts, on a control-plane host.',
    effect: STEERS,
  }),
  helm_download_url: setting({
    shape: url,
    default: 'https://get.helm.sh',
    description: 'For a mirror that keeps the same paths.',
    effect: STEERS,
  }),
};

export const isRemote = ({ chart = '', repo }: Entry): boolean => repo !== undefined || chart.startsWith('oci://');

function entryFaults(each: Entry, index: number, all: readonly Entry[], scope: Scope): Fault[] {
  const faults: Fault[] = [];
  const fault = (condition: unknown, keys: (string | number)[], message: string, fix: string): void => {
    if (condition) faults.push({ path: ['addons', index, ...keys], message, fix });
  };
  const { name, chart, manifest = [], objects = [] } = each;
  const isManifest = manifest.length + objects.length > 0;
  const beside = 'Put it beside the inventory or the playbook.';
  fault(all.findIndex((other) => other.name === name) < index, ['name'], `gives ${name} again`, 'Rename one.');
  fault(chart && isManifest, [], 'has both a chart and manifests', 'Make two add-ons of it.');
  fault(!chart && !isManifest, [], 'declares nothing', 'Give it "manifest", "objects" or "chart".');
  for (const key of ['repo', 'version', 'values', 'take_over'] as const)
    fault(!chart && each[key] !== undefined, [key], 'has no effect without "chart"', 'Take it out.');
  for (const file of manifest)
    fault(!findDeclaredFile(file, scope), ['manifest'], `names ${file}, but there is no such file`, beside);
  for (const [place, object] of objects.entries())
    fault(objectFault(object), ['objects', place], objectFault(object), 'Write the whole object.');
  if (chart && isRemote(each))
    fault(!each.version, [], 'needs "version"', 'Name one, so that every run installs the same chart.');
  else if (chart) {
    const missing = `names ${chart}, but there is no such folder or archive`;
    fault(!findDeclaredPath(chart, scope), ['chart'], missing, `${beside} A chart of a repository needs "repo".`);
    fault(each.version, ['version'], 'has no effect on a chart of your own', 'Its Chart.yaml gives the version.');
  }
  return faults;
}

const { artifact_dir, artifact_download, artifact_cache_dir } = SOURCES;

export const addonSettings = group({ ...ADDONS, artifact_dir, artifact_download, artifact_cache_dir }, [
  ({ addons }, scope) => addons.flatMap((each, index) => entryFaults(each, index, addons, scope)),
]);
