// The add-ons of the inventory, with their files read and their charts rendered.
import { existsSync } from 'node:fs';
import { InputError, inputError } from '../../../document/diagnostic.js';
import type { Dict } from '../../../document/value.js';
import type { Scope } from '../../../template/template.js';
import { merged } from '../../plan/merge.js';
import { artifactRootOf } from '../../settings/declared.js';
import { findDeclaredFile, findDeclaredPath } from '../../settings/files.js';
import type { ValuesOf } from '../../settings/setting.js';
import { type Capabilities, type Chart, ChartFault, loadChart, pull, pulledPath } from './charts.js';
import { definedBy, inNamespace, objectsIn } from './objects.js';
import { OWNER, type Recorded } from './record.js';
import { type addonSettings, type Entry, isRemote } from './settings.js';

export type AddonSettings = ValuesOf<typeof addonSettings.settings>;

export interface Addon extends Pick<Recorded, 'name' | 'namespace' | 'kind'> {
  readonly wait: boolean;
  readonly takeOver: boolean;
  readonly ignore: readonly string[];
  /** A chart's are as the controller renders them. */
  readonly objects: readonly Dict[];
  readonly chart?: Chart;
  /** Why its chart is of no use. */
  readonly fault?: string;
}

export const identityOf = ({
  name,
  namespace = 'default',
  chart,
}: Entry): Pick<Addon, 'name' | 'namespace' | 'kind'> => ({
  name,
  namespace,
  kind: chart ? 'chart' : 'manifest',
});

/** Throws an InputError for a file that is not a manifest. */
export function manifestObjects(entry: Entry, scope: Scope): Dict[] {
  const { name, namespace } = identityOf(entry);
  const fromFiles = (entry.manifest ?? []).flatMap((file) => {
    const path = findDeclaredFile(file, scope) ?? file;
    const objects = objectsIn(scope.readFile(path), path, namespace);
    // A download that went wrong must not prune all that the file held.
    if (objects.length === 0)
      throw inputError(
        'this manifest holds no object',
        { file: path, line: 1, column: 1 },
        'Fill it, or take it out of addons.',
      );
    return objects;
  });
  return [...fromFiles, ...(entry.objects ?? []).map((object) => inNamespace(object, namespace))].map((object) =>
    merged(object, { metadata: { annotations: { [OWNER]: name } } }),
  );
}

async function sourceOf(entry: Entry, settings: AddonSettings, scope: Scope): Promise<string> {
  if (!isRemote(entry)) return findDeclaredPath(entry.chart ?? '', scope) ?? '';
  const path = pulledPath(artifactRootOf(settings), entry);
  if (!settings.artifact_download && !existsSync(path))
    throw new ChartFault(`there is no ${path}: run playbooks/fetch-artifacts.yaml with these addons`);
  await pull(entry, path);
  return path;
}

/** A chart sees the kinds that the add-ons before it define. */
export async function loadAddons(settings: AddonSettings, scope: Scope, cluster: Capabilities): Promise<Addon[]> {
  const addons: Addon[] = [];
  for (const entry of settings.addons) {
    const { wait = true, take_over: takeOver = false, ignore = [], values = {} } = entry;
    const addon = { ...identityOf(entry), wait, takeOver, ignore };
    const defined = definedBy(addons.flatMap(({ objects }) => objects));
    const apis = [...cluster.apis, ...defined.flatMap(({ apiVersion, kind }) => [apiVersion, `${apiVersion}/${kind}`])];
    if (!entry.chart) addons.push({ ...addon, objects: manifestObjects(entry, scope) });
    else {
      const loaded = await sourceOf(entry, settings, scope)
        .then((source) => loadChart(source, { ...addon, values }, { ...cluster, apis }))
        .catch((error) => {
          if (error instanceof ChartFault || error instanceof InputError) return { objects: [], fault: error.message };
          throw error;
        });
      addons.push({ ...addon, ...loaded });
    }
  }
  return addons;
}
