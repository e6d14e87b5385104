// The manifests, certificates and other files that bring a control-plane host to what is declared.
import { isDeepStrictEqual } from 'node:util';
import { stringify } from 'yaml';
import type { Dict } from '../../document/value.js';
import { TaskFailure } from '../../modules/module.js';
import { lines, type Script, sh } from '../../transport/script.js';
import { joinEndpoint } from '../addresses.js';
import { dryRun, kubeadmFailure, manifestsIn, type Phase, SCRATCH, type Setup, withConfig } from '../kubeadm-run.js';
import { type Asker, ask, contents, contentsIn } from '../observe/answers.js';
import type { Applied, Entry, Leaf } from '../observe/applied.js';
import { certificatesDir } from '../observe/cluster.js';
import { mappingIn } from '../observe/documents.js';
import { CERTIFICATES, COMPONENTS, type Component, manifestOf, namesIn } from '../observe/running.js';
import type { Member } from '../plan/model.js';
import { programsOf } from '../plan/programs.js';
import { advertisedBy, takenApart } from '../upgrade/static-pods.js';
import { ENCRYPTION, SETTING_OF_FILE } from './api-server.js';
import { flagsOfWords, givenTo, partsOf, readComponents, spelt } from './control-plane.js';
import { clusterLeaves } from './declared.js';
import { encryptionAt, type Stage } from './encryption.js';
import type { Found } from './found.js';
import { unkeyed } from './keyed.js';
import { holderOf, nextManifest } from './manifest.js';
import { declaredPatches, patchesIn } from './patches.js';
import { withValues } from './tree.js';
import { entriesAfter, united, wishesOf } from './wishes.js';

export interface ControlPlaneFiles {
  /** Null for a file that goes. */
  readonly texts: ReadonlyMap<string, string | null>;
  readonly entries: Entry[];
}

type Certificate = (typeof CERTIFICATES)[keyof typeof CERTIFICATES];

/** Prints a new certificate and its key. The CA's key does not leave the host. */
function issuing(kubeadm: string, setup: Setup, folder: string, { file, phase, ca }: Certificate): Script {
  const configuration = { ...setup.configuration, certificatesDir: `${SCRATCH}/pki` };
  return withConfig(
    { ...setup, configuration },
    lines(
      sh`[ -e ${`${folder}/${ca}.key`} ] || { echo ${`${folder}/${ca}.key is not on the host, so have your CA issue ${file}.crt with the names`} >&2; exit 1; }`,
      sh`mkdir -p "$dir/pki/etcd" && cd "$dir/pki" || exit`,
      ...['crt', 'key'].map((ending) => sh`cp ${`${folder}/${ca}.${ending}`} ${`${ca}.${ending}`} || exit`),
      sh`${kubeadm} init phase certs ${phase} --config "$dir/config" >/dev/null || exit`,
      contents(sh`${[`${file}.key`, `${file}.crt`]}`),
    ),
  );
}

/** A certificate keeps every name that it has, but for those that are taken out. */
function certificateQuestions(
  member: Member,
  setup: Setup,
  next: Dict,
  wishes: readonly Leaf[],
  names: ReadonlyMap<string, readonly string[]>,
): [string, Script][] {
  return Object.entries(CERTIFICATES).flatMap(([list, certificate]): [string, Script][] => {
    const had = names.get(list);
    const mine = wishes.filter(({ path }) => partsOf(path).list === list);
    const section = mine[0]?.path.slice(0, -1);
    if (
      !had ||
      !section ||
      mine.every(({ path, value }) => had.includes(spelt(path.at(-1) ?? '')) === (value !== null))
    )
      return [];
    const all = [
      ...had.map((name) => ({ path: [...section, name], value: true })),
      ...mine.map(({ path, value }) => ({ path: [...section, spelt(path.at(-1) ?? '')], value })),
    ];
    const configuration = unkeyed(withValues(next, all));
    return [
      [
        list,
        issuing(programsOf(member).kubeadm, { ...setup, configuration }, certificatesDir(member.cluster), certificate),
      ],
    ];
  });
}

/** `wanted` are the components that the host must run, so those whose manifests are written if they are missing. */
export async function controlPlaneFiles(
  host: Asker,
  member: Member,
  { before }: Found,
  { applied, stage, wanted }: { applied: Applied; stage: Stage; wanted: readonly Component[] },
): Promise<ControlPlaneFiles> {
  const { declared, cluster, membership } = member;
  const { settings } = declared;
  const folder = certificatesDir(cluster);
  const texts = (paths: readonly (readonly [string, string])[]) =>
    paths.flatMap(([key, path]) => (before.has(path) ? [{ key, path, text: before.get(path) ?? '' }] : []));
  const actual = new Map(
    texts(COMPONENTS.map((name) => [name, manifestOf(name)])).map(({ key, path, text }) => [
      key as Component,
      mappingIn(text, path),
    ]),
  );
  const holders = new Map([...actual].map(([name, manifest]) => [name, holderOf(name, manifest)]));
  const names = new Map(
    texts(Object.entries(CERTIFICATES).map(([list, { file }]) => [list, `${folder}/${file}.crt`])).map(
      ({ key, path, text }) => [key, namesIn(text, path)],
    ),
  );

  const apiServer = holders.get('kube-apiserver');
  const usesFile = !apiServer || flagsOfWords(apiServer.words)['encryption-provider-config'] === ENCRYPTION;
  const encryption = encryptionAt(stage, settings.encryption_secret, (usesFile && before.get(ENCRYPTION)) || null);
  const given = givenTo({ applied }, cluster);
  const read = readComponents(given, holders, names);
  const [leaves, entries] = [
    clusterLeaves(settings, encryption !== null),
    united(applied.cluster, cluster.applied.cluster),
  ];
  const wishes = wishesOf(leaves, entries, read);

  const { image } = takenApart('kube-apiserver', actual.get('kube-apiserver') ?? {});
  const kubernetesVersion = /:(v\d+\.\d+\.\d+)/.exec(image)?.[1] ?? (membership.node?.version || `v${cluster.version}`);
  const next = withValues({ ...given, kubernetesVersion }, wishes);
  const place = {
    node: membership.name,
    advertised: advertisedBy(actual.get('kube-apiserver')) || joinEndpoint(membership.address, cluster.apiPort),
  };
  const old = { ...place, configuration: unkeyed({ ...given, kubernetesVersion }), patches: patchesIn(before) };
  const coming = { ...place, configuration: unkeyed(next), patches: declaredPatches(settings) };
  const phases: Phase[] = ['control-plane all', ...(actual.has('etcd') ? (['etcd local'] as const) : [])];
  const { kubeadm } = programsOf(member);
  const answers = await ask(host, {
    next: dryRun(kubeadm, coming, phases),
    ...(!isDeepStrictEqual(old, coming) && { base: dryRun(kubeadm, old, phases) }),
    ...Object.fromEntries(certificateQuestions(member, { ...place, configuration: {} }, next, wishes, names)),
  } as Record<string, Script>);
  const failed = Object.values(answers).find(({ rc }) => rc !== 0);
  if (failed) throw new TaskFailure(`kubeadm cannot make the control plane's files: ${kubeadmFailure(failed)}`);

  const { next: written = failed as never, base = written, ...certificates } = answers;
  const [nexts, bases] = [manifestsIn(written), manifestsIn(base)];
  const manifests = [...new Set([...actual.keys(), ...wanted.filter((name) => name !== 'etcd')])].flatMap(
    (name): [string, string][] => {
      const [found, next] = [actual.get(name), nexts.get(name)];
      if (!next) throw new TaskFailure(`kubeadm wrote no manifest for ${name}`);
      const manifest = found
        ? nextManifest(name, { actual: found, base: bases.get(name) ?? next, next }, wishes)
        : next;
      return manifest
        ? [
            [
              manifestOf(name),
              stringify(manifest, { version: '1.1', lineWidth: 0, indentSeq: false, aliasDuplicateObjects: false }),
            ],
          ]
        : [];
    },
  );
  const files: Record<string, string | null> = { ...declared.apiFiles, [ENCRYPTION]: encryption };
  return {
    texts: new Map([
      ...Object.keys(SETTING_OF_FILE).map((path) => [path, files[path] ?? null] as const),
      ...Object.values(certificates).flatMap((answer) =>
        [...contentsIn(answer, 'the new certificate')].map(([file, text]) => [`${folder}/${file}`, text] as const),
      ),
      ...manifests,
    ]),
    entries: entriesAfter(leaves, entries, read),
  };
}
