// What is to be applied, pruned, kept or refused. It touches nothing.
import { isDeepStrictEqual } from 'node:util';
import type { Dict, Value } from '../../../document/value.js';
import { counted } from '../../../document/words.js';
import { textAt } from '../../observe/documents.js';
import { type Row, refused } from '../../reconfigure/row.js';
import { digestOf } from './charts.js';
import { type Comparison, comparedObjects } from './compare.js';
import type { Addon } from './declared.js';
import { CRD, definedBy, idOf, isAmong, kindOf, labelOf, PRECIOUS, type Ref, refOf } from './objects.js';
import { isSame, OWNER, type Recorded } from './record.js';
import { releaseKey, type Survey } from './survey.js';

export interface AddonInputs extends Survey, Comparison {
  /** The host that the rows are told of. */
  readonly host: string;
  readonly addons: readonly Addon[];
  readonly mayDelete: readonly string[];
  /** If not, what is no longer declared stays in the cluster and in the record. */
  readonly prunes: boolean;
}

/** One add-on's work. With no `addon`, it is no longer declared. */
export interface Turn {
  readonly addon?: Addon;
  /** The record from before the first change, and afterwards. */
  readonly during: Recorded;
  readonly after: Recorded | null;
  readonly deletes: readonly Ref[];
  readonly rows: readonly Row[];
  readonly warnings: readonly string[];
}

type Line = Pick<Row, 'key' | 'running' | 'declared'> & ({ action: string } | { refusal: string });

const line = (key: string, running: Value, declared: Value, action: string): Line => ({
  key,
  running,
  declared,
  action,
});
const refusal = (key: string, running: Value, declared: Value, why: string): Line => ({
  key,
  running,
  declared,
  refusal: why,
});

const rowsOf = ({ host }: AddonInputs, name: string, lines: readonly Line[]): Row[] =>
  lines.map(({ key, running, declared, ...rest }) => ({
    ...{ host, setting: 'addons', key: `${name}${key && `: ${key}`}`, running, declared },
    ...('refusal' in rest ? refused('addon', rest.refusal) : { component: 'addon', ...rest, phase: 'addons' }),
  }));

const isGuarded = (ref: Ref, { mayDelete }: Pick<AddonInputs, 'mayDelete'>): boolean =>
  PRECIOUS.includes(ref.kind) && !isAmong(ref, mayDelete);

const annotation = (object: Dict | undefined, name: string): string => textAt(object, 'metadata', 'annotations', name);

/** The guarded objects of a release that Helm would delete on its way to `next`. With none, it is uninstalled. */
export function endangered(
  inputs: AddonInputs,
  release: Pick<Recorded, 'name' | 'namespace'>,
  next?: readonly Dict[],
): Ref[] {
  const { kinds, live, releases } = inputs;
  const staying = new Set(next?.map((object) => idOf(refOf(object), kinds)));
  const lost = (releases.get(releaseKey(release))?.held ?? []).flatMap((object) => {
    const [ref, id] = [refOf(object), idOf(refOf(object), kinds)];
    // An upgrade reads the policy on the live object, and an uninstall in the release.
    const isKept = annotation(next ? live.get(id) : object, 'helm.sh/resource-policy') === 'keep';
    return isGuarded(ref, inputs) && live.has(id) && !staying.has(id) && !isKept ? [[id, ref] as const] : [];
  });
  return [...new Map(lost).values()];
}

export const dangerOf = ({ kind, name }: Ref): string =>
  `Helm would delete it. If that is meant, add ${kind}/${name} to addons_delete.`;

const dangerLines = (inputs: AddonInputs, refs: readonly Ref[]): Line[] =>
  refs.map((ref) => refusal(labelOf(ref, inputs.kinds), 'present', null, dangerOf(ref)));

/** What becomes of the recorded objects that no manifest declares any more. */
function pruning(inputs: AddonInputs, { objects }: Recorded) {
  const { addons, kinds, live, prunes } = inputs;
  const declared = addons.flatMap((addon) => (addon.kind === 'manifest' ? addon.objects : []));
  const wanted = new Set(declared.map((object) => idOf(refOf(object), kinds)));
  const dropped = objects.filter(
    (ref) => !wanted.has(idOf(ref, kinds)) && annotation(live.get(idOf(ref, kinds)), OWNER),
  );
  const own = dropped.filter(({ made }) => made);
  const kept = prunes ? own.filter((ref) => isGuarded(ref, inputs)) : dropped;
  const deletes = own.filter((ref) => !kept.includes(ref)).toReversed();
  const others = prunes ? dropped.filter(({ made }) => !made) : [];
  return {
    deletes,
    kept,
    lines: [
      ...deletes.map((ref) => line(labelOf(ref, kinds), 'present', null, 'deletes it')),
      ...others.map((ref) =>
        line(labelOf(ref, kinds), 'present', null, 'leaves it as it is, since tsplay did not make it'),
      ),
    ],
    warnings: (prunes ? kept : []).map(
      (ref) =>
        `The ${labelOf(ref, kinds)} is no longer declared, and stays. To delete it, add ${ref.kind}/${ref.name} to addons_delete. To keep it, take off its annotation ${OWNER}.`,
    ),
  };
}

const leavingIn = ({ record, addons, prunes }: AddonInputs): Recorded[] =>
  record.filter((each) => prunes && !addons.some((addon) => isSame(addon, each)));

/** Each object of a leaving release is gone before any add-on is applied. */
function leavingIds(inputs: AddonInputs): Set<string> {
  const { releases, kinds } = inputs;
  const leaving = leavingIn(inputs).filter(({ kind }) => kind === 'chart');
  return new Set(
    leaving.flatMap((each) => releases.get(releaseKey(each))?.objects ?? []).map((each) => idOf(refOf(each), kinds)),
  );
}

const MOST_KEYS = 3;
const INVALID = / is invalid|failed to create typed patch|no matches for kind|\(BadRequest\)/;

function objectLines(inputs: AddonInputs, addon: Addon): Line[] {
  const { kinds, live, changes, rejections, addons } = inputs;
  const refs = comparedObjects(addon, inputs).map(refOf);
  const gone = leavingIds(inputs);
  const lines = refs.flatMap((ref): Line[] => {
    const [id, label] = [idOf(ref, kinds), labelOf(ref, kinds)];
    if (!live.has(id) || gone.has(id)) return [line(label, null, 'present', 'creates it')];
    const keys = changes.get(id) ?? [];
    const more = keys.length > MOST_KEYS ? ` and ${keys.length - MOST_KEYS} more` : '';
    return keys.length > 0
      ? [line(label, 'other content', 'as declared', `changes ${keys.slice(0, MOST_KEYS).join(', ')}${more}`)]
      : [];
  });
  const rejection = rejections.get(addon.name);
  if (!rejection) return lines;
  // A CRD that is applied first may make it valid, and so may a new chart.
  const defined = definedBy(addons.flatMap(({ objects }) => objects)).map(kindOf);
  const isFinal =
    addon.kind === 'manifest' && INVALID.test(rejection) && !refs.some((ref) => defined.includes(kindOf(ref)));
  const verdict = isFinal
    ? refusal('', 'rejected', 'applied', rejection)
    : line('', 'unknown', 'applied', `applies it, though its dry run failed: ${rejection}`);
  return [...lines, verdict];
}

function releaseLines(inputs: AddonInputs, addon: Addon, recorded: Recorded | undefined): Line[] {
  const { chart, fault, namespace } = addon;
  const release = inputs.releases.get(releaseKey(addon));
  if (!chart) return [refusal('chart', release?.title ?? null, 'rendered', `the chart does not render: ${fault}`)];
  if (!release) return [line('chart', null, chart.title, `installs it in ${namespace}`)];
  if (!recorded && !addon.takeOver) {
    const why = `tsplay did not install this release. Declare its values ("helm get values"), and set take_over: true.`;
    return [refusal('chart', release.title, chart.title, why)];
  }
  const upgrades = 'upgrades the release';
  const lines = [
    ...(release.title !== chart.title || release.digest !== chart.digest
      ? [line('chart', release.title, chart.title, upgrades)]
      : []),
    ...(isDeepStrictEqual(release.values, JSON.parse(JSON.stringify(chart.values)))
      ? []
      : [line('values', 'other content', 'as declared', upgrades)]),
    ...(release.status === 'deployed' ? [] : [line('release', release.status, 'deployed', upgrades)]),
  ];
  // Until the inputs agree, the release's objects are not the ones that are wanted.
  const all = lines.length > 0 ? lines : objectLines(inputs, addon);
  return all.length > 0 ? [...all, ...dangerLines(inputs, endangered(inputs, addon, addon.objects))] : [];
}

/** Two add-ons would take it from each other at every run. Helm itself leaves a CRD of "crds/" alone. */
function clashLines({ addons, kinds }: AddonInputs, addon: Addon): Line[] {
  const owners = new Map<string, string[]>();
  for (const { name, kind, objects } of addons)
    for (const ref of objects.map(refOf).filter((each) => kind === 'manifest' || each.kind !== CRD))
      owners.set(idOf(ref, kinds), [...(owners.get(idOf(ref, kinds)) ?? []), name]);
  return (addon.kind === 'manifest' ? addon.objects : []).map(refOf).flatMap((ref) => {
    const names = owners.get(idOf(ref, kinds)) ?? [];
    const why = `It is declared ${names.length} times, in ${[...new Set(names)].join(' and ')}. Keep one.`;
    return names.length > 1 ? refusal(labelOf(ref, kinds), null, 'present', why) : [];
  });
}

function declaredTurn(inputs: AddonInputs, addon: Addon): Turn {
  const { record, kinds, live } = inputs;
  const { name, namespace, kind } = addon;
  const recorded = record.find((each) => isSame(each, addon));
  const own = kind === 'manifest' ? addon.objects : [];
  const madeIds = new Set(
    record.flatMap(({ objects }) => objects.flatMap((ref) => (ref.made ? idOf(ref, kinds) : []))),
  );
  const gone = leavingIds(inputs);
  const objects = own.map(refOf).map((ref) => {
    const id = idOf(ref, kinds);
    return {
      ...ref,
      made: !live.has(id) || gone.has(id) || (madeIds.has(id) && annotation(live.get(id), OWNER) !== ''),
    };
  });
  const unchecked = own.filter((object) => isAmong(refOf(object), addon.ignore));
  const ignored = unchecked.length > 0 ? digestOf(JSON.stringify(unchecked)) : '';
  const after = { name, namespace, kind, finished: true, ignored, objects };
  const { deletes, kept, lines: pruned, warnings } = pruning(inputs, recorded ?? after);
  const found = kind === 'chart' ? releaseLines(inputs, addon, recorded) : objectLines(inputs, addon);
  const isNew = kind === 'manifest' && !recorded && objects.every((ref) => !live.has(idOf(ref, kinds)));
  const lines = [
    ...clashLines(inputs, addon),
    ...(isNew
      ? [
          line('', null, counted(objects.length, 'object'), 'creates them'),
          ...found.filter((each) => 'refusal' in each),
        ]
      : found),
    ...pruned,
    ...(recorded && ignored && recorded.ignored !== ignored
      ? [line('what it ignores', 'other content', 'as declared', 'applies it')]
      : []),
  ];
  const isUnrecorded =
    !recorded?.finished ||
    objects.some((ref) => !recorded.objects.some((each) => idOf(each, kinds) === idOf(ref, kinds)));
  if (lines.length === 0 && isUnrecorded)
    lines.push(line('the last apply', 'not finished', 'finished', 'applies it again'));
  return {
    addon,
    during: {
      ...after,
      finished: false,
      objects: [...objects, ...kept, ...deletes.map((ref) => ({ ...ref, made: true }))],
    },
    after: { ...after, objects: [...objects, ...kept] },
    deletes,
    rows: rowsOf(inputs, name, lines),
    warnings,
  };
}

function leavingTurn(inputs: AddonInputs, recorded: Recorded): Turn {
  const { deletes, kept, lines, warnings } = pruning(inputs, recorded);
  const title = inputs.releases.get(releaseKey(recorded))?.title;
  const forgets = line('', 'recorded', null, 'forgets it');
  const ofChart = [
    title ? line('chart', title, null, 'uninstalls it') : forgets,
    ...dangerLines(inputs, endangered(inputs, recorded)),
  ];
  const ofManifest = lines.length > 0 || kept.length > 0 ? lines : [forgets];
  return {
    during: { ...recorded, finished: false },
    after: kept.length > 0 ? { ...recorded, finished: false, objects: kept } : null,
    deletes,
    rows: rowsOf(inputs, recorded.name, recorded.kind === 'chart' ? ofChart : ofManifest),
    warnings,
  };
}

/** The add-ons that leave come first, last to first, so that a new one can take their names. */
export function planAddons(inputs: AddonInputs): Turn[] {
  return [
    ...leavingIn(inputs)
      .toReversed()
      .map((each) => leavingTurn(inputs, each)),
    ...inputs.addons.map((addon) => declaredTurn(inputs, addon)),
  ];
}
