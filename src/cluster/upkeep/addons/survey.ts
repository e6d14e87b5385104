// What the cluster serves, and what it and Helm remember. One round trip, which needs no Helm on the host.
import { gunzipSync } from 'node:zlib';
import { type Dict, isDict, type Value } from '../../../document/value.js';
import { type Script, sh } from '../../../transport/script.js';
import { ADDONS_MAP } from '../../host-paths.js';
import { type Answer, type Asker, ask, causeOf, linesOf, parsed, textOf, Unreadable } from '../../observe/answers.js';
import { textAt, valueAt } from '../../observe/documents.js';
import { merged } from '../../plan/merge.js';
import { type Kinds, kindOf, objectsIn } from './objects.js';
import { type Recorded, recordIn } from './record.js';

/** The label of a release that holds its chart's digest. */
export const DIGEST = 'tsplay-chart';

export interface Release {
  readonly status: string;
  readonly title: string;
  readonly digest: string;
  readonly values: Dict;
  /** As Helm applied them in its last revision. */
  readonly objects: readonly Dict[];
  /** Those of the last revision that succeeded too, which an upgrade starts from. */
  readonly held: readonly Dict[];
}

export interface Survey {
  readonly kinds: Kinds;
  /** What kubectl said of the groups that it could not list. */
  readonly unlisted: string;
  readonly apis: readonly string[];
  readonly namespaces: readonly string[];
  readonly record: readonly Recorded[];
  /** By `releaseKey`. */
  readonly releases: ReadonlyMap<string, Release>;
}

export const NO_CLUSTER: Survey = {
  kinds: new Map(),
  unlisted: '',
  apis: [],
  namespaces: [],
  record: [],
  releases: new Map(),
};

type Named = { readonly name: string; readonly namespace: string };

export const releaseKey = ({ name, namespace }: Named): string => `${namespace}/${name}`;

/** kubectl prints nothing for no object, and no List for one. */
export function itemsIn(text: string, what: string): Dict[] {
  if (text.trim() === '') return [];
  return parsed(what, 'what kubectl prints', () => {
    const value = JSON.parse(text) as Value;
    const items = textAt(value, 'kind') === 'List' ? valueAt(value, 'items') : [value];
    return Array.isArray(items) && items.every(isDict) ? items : undefined;
  });
}

function kindsIn(answer: Answer): Kinds {
  const what = "the cluster's kinds";
  // It fails if one API of an add-on is down, and still lists the others.
  if (answer.out.trim() === '') throw new Unreadable(what, causeOf(answer));
  return new Map(
    linesOf({ ...answer, rc: 0 }, what).map((line) => {
      const [, apiVersion = '', namespaced, kind = ''] = parsed(
        what,
        'a table',
        () => / (\S+) +(true|false) +(\w+) *$/.exec(line) ?? undefined,
      );
      return [kindOf({ apiVersion, kind }), { apiVersion, namespaced: namespaced === 'true' }];
    }),
  );
}

function releaseIn(secrets: readonly Dict[], { name, namespace }: Named): Release | undefined {
  const label = (secret: Dict | undefined, key: string): string => textAt(secret, 'metadata', 'labels', key);
  const revisions = secrets.toSorted((a, b) => Number(label(b, 'version')) - Number(label(a, 'version')));
  const [last] = revisions;
  if (!last || label(last, 'status') === 'uninstalled') return undefined;
  const what = `Helm's record of ${name}`;
  const decoded = (secret: Dict): Value =>
    parsed(what, 'a release', () =>
      JSON.parse(String(gunzipSync(Buffer.from(atob(textAt(secret, 'data', 'release')), 'base64')))),
    );
  const metadata = {
    labels: { 'app.kubernetes.io/managed-by': 'Helm' },
    annotations: { 'meta.helm.sh/release-name': name, 'meta.helm.sh/release-namespace': namespace },
  };
  const objectsOf = (release: Value): Dict[] =>
    objectsIn(textAt(release, 'manifest'), what, namespace).map((object) => merged(object, { metadata }));
  const release = decoded(last);
  const deployed = revisions.find((each) => label(each, 'status') === 'deployed');
  const [values, objects] = [valueAt(release, 'config'), objectsOf(release)];
  return {
    status: label(last, 'status'),
    title: ['name', 'version'].map((key) => textAt(release, 'chart', 'metadata', key)).join('-'),
    digest: label(last, DIGEST),
    values: isDict(values) ? values : {},
    objects,
    held: [...objects, ...(deployed && deployed !== last ? objectsOf(decoded(deployed)) : [])],
  };
}

/** `charts` are those that are declared or recorded. */
export async function survey(host: Asker, kubectl: Script, charts: readonly Named[]): Promise<Survey> {
  const selector = `--selector=owner=helm,status!=superseded,name in (${charts.map(({ name }) => name)})`;
  const answers = await ask(host, {
    kinds: sh`${kubectl} api-resources --no-headers`,
    namespaces: sh`${kubectl} get namespaces --output=name`,
    record: sh`${kubectl} get configmap ${ADDONS_MAP} --namespace=kube-system --ignore-not-found ${'--output=jsonpath={.data.addons}'}`,
    versions: charts.length > 0 ? sh`${kubectl} api-versions` : sh`:`,
    releases: charts.length > 0 ? sh`${kubectl} get secrets --all-namespaces ${selector} --output=json` : sh`:`,
  });
  const kinds = kindsIn(answers.kinds);
  const secrets = itemsIn(textOf(answers.releases, "Helm's releases"), "Helm's releases");
  const releases = charts.flatMap((chart) => {
    const own = secrets.filter(
      ({ metadata }) =>
        textAt(metadata, 'namespace') === chart.namespace && textAt(metadata, 'labels', 'name') === chart.name,
    );
    const release = releaseIn(own, chart);
    return release ? [[releaseKey(chart), release] as const] : [];
  });
  return {
    kinds,
    unlisted: answers.kinds.rc === 0 ? '' : causeOf(answers.kinds),
    apis: [
      ...linesOf(answers.versions, "the cluster's APIs"),
      ...[...kinds].map(([key, { apiVersion }]) => `${apiVersion}/${key.replace(/\..*/, '')}`),
    ],
    namespaces: linesOf(answers.namespaces, 'the namespaces').map((line) => line.replace('namespace/', '')),
    record: recordIn(textOf(answers.record, `the ConfigMap ${ADDONS_MAP}`)),
    releases: new Map(releases),
  };
}
