// Has the API server say what applying each add-on would change. One round trip.
import type { Dict } from '../../../document/value.js';
import { type Script, sh } from '../../../transport/script.js';
import { type Answer, type Asker, ask, causeOf, textOf, Unreadable } from '../../observe/answers.js';
import type { Addon } from './declared.js';
import { changedPaths, groupOf, idOf, isAmong, kindOf, namespaceOf, refOf, stubOf } from './objects.js';
import { itemsIn, releaseKey, type Survey } from './survey.js';

export interface Comparison {
  /** Each object that is declared, recorded or in a release, and exists. By `idOf`. */
  readonly live: ReadonlyMap<string, Dict>;
  /** The keys that an apply would change, by `idOf`. */
  readonly changes: ReadonlyMap<string, readonly string[]>;
  /** Why the dry run failed, by the add-on's name. */
  readonly rejections: ReadonlyMap<string, string>;
}

export const NOTHING_LIVE: Comparison = { live: new Map(), changes: new Map(), rejections: new Map() };

/** The objects go through a builtin and a pipe, so that no Secret is in a list of processes. */
export const fed = (objects: readonly Dict[], command: Script): Script =>
  objects.length === 0
    ? sh`:`
    : sh`printf '%s\n' ${JSON.stringify({ apiVersion: 'v1', kind: 'List', items: objects })} | ${command} --filename=-`;

export const applying = (kubectl: Script, kind: Addon['kind']): Script =>
  sh`${kubectl} apply --server-side --force-conflicts --validate=false ${`--field-manager=${kind === 'chart' ? 'helm' : 'tsplay-addons'}`}`;

/** A chart is compared as Helm applied it, since another rendering may make other passwords. */
export function comparedObjects(addon: Addon, { releases }: Survey): Dict[] {
  const objects = addon.kind === 'chart' ? (releases.get(releaseKey(addon))?.objects ?? []) : addon.objects;
  return objects.filter((object) => !isAmong(refOf(object), addon.ignore));
}

export async function compare(
  host: Asker,
  kubectl: Script,
  addons: readonly Addon[],
  survey: Survey,
): Promise<Comparison> {
  const { kinds, namespaces, record, releases, unlisted } = survey;
  const refs = [
    ...addons.flatMap(({ kind, objects }) => (kind === 'manifest' ? objects : [])).map(refOf),
    ...[...releases.values()].flatMap(({ held }) => held).map(refOf),
    ...record.flatMap(({ objects }) => objects),
  ];
  const hidden = refs.find((ref) => !kinds.has(kindOf(ref)) && unlisted.includes(` ${groupOf(ref.apiVersion)}/`));
  if (hidden) throw new Unreadable(`the ${hidden.kind} ${hidden.name}`, unlisted);
  const canExist = (ref: (typeof refs)[number]): boolean =>
    kinds.has(kindOf(ref)) && ['', ...namespaces].includes(namespaceOf(ref, kinds));
  const stubs = new Map(refs.filter(canExist).map((ref) => [idOf(ref, kinds), stubOf(ref, kinds)]));
  const getting = sh`${kubectl} get --ignore-not-found --output=json`;
  const trials = addons.flatMap((addon) => {
    const objects = comparedObjects(addon, survey).filter((object) => canExist(refOf(object)));
    // The first question has the version of each API that the cluster prefers, which may not be the add-on's.
    const inOwnVersion = objects.map((object) => stubOf(refOf(object), new Map()));
    return [
      [`before ${addon.name}`, fed(inOwnVersion, getting)],
      [`after ${addon.name}`, fed(objects, sh`${applying(kubectl, addon.kind)} --dry-run=server --output=json`)],
    ] as const;
  });
  const answers = await ask<string>(host, { live: fed([...stubs.values()], getting), ...Object.fromEntries(trials) });
  const byId = (answer: Answer | undefined): Map<string, Dict> => {
    const what = "the add-ons' objects";
    return new Map(itemsIn(answer ? textOf(answer, what) : '', what).map((each) => [idOf(refOf(each), kinds), each]));
  };
  const [changes, rejections] = [new Map<string, string[]>(), new Map<string, string>()];
  for (const { name } of addons) {
    const pair = [answers[`before ${name}`], answers[`after ${name}`]];
    const failed = pair.findLast((answer) => answer?.rc !== 0);
    if (failed)
      rejections.set(
        name,
        failed.err
          .replace(/^Warning:.*/gm, '')
          .replace(/\s+/g, ' ')
          .trim() || causeOf(failed),
      );
    else {
      const [before, after = []] = pair.map(byId);
      for (const [id, object] of after) changes.set(id, changedPaths(before?.get(id) ?? object, object));
    }
  }
  return { live: byId(answers.live), changes, rejections };
}
