import { existsSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { basename } from 'node:path';
import { type Context, defineModule, TaskFailure } from '../../modules/module.js';
import { valueLayer } from '../../vars/resolve.js';
import type { Artifact } from '../artifact.js';
import { sha256Of } from '../digest.js';
import { DISTRIBUTIONS } from '../distributions.js';
import { etcdArtifact } from '../etcd/release.js';
import { artifactPath, siteArtifacts } from '../plan/artifacts.js';
import { k8eUnpublished } from '../plan/k8e.js';
import { checking } from '../settings/check.js';
import { artifactRootOf } from '../settings/declared.js';
import { sourceSettings } from '../settings/groups.js';
import { artifactList } from '../settings/lifecycle.js';
import { readSettings } from '../settings/read.js';
import { type Fault, pathText } from '../settings/shape.js';
import { helmArtifact } from '../upkeep/addons/charts.js';
import { ownKubeadm, siteSettings } from '../upkeep/images/site.js';
import { checkNotedImages, noteImages } from '../upkeep/images/verify.js';
import { bulleted, findingsOf, hostOf } from './findings.js';

export const artifactsWanted = defineModule({
  name: 'artifacts_wanted',
  description:
    'Notes the files that a host needs, and sets `artifact_root` to the folder on the controller that will hold them.',
  example: 'artifacts_wanted: { files: "{{ node_plan.artifacts }}" }',
  args: { files: { type: 'list', required: true, description: 'Each as `{name, version, arch, url, checksum_url}`.' } },
  control: true,
  setsVariables: 'unknown',
  plan({ files }, context) {
    const faults: Fault[] = [];
    const artifacts = artifactList.read(files, ['artifacts'], faults);
    if (!artifacts) throw new TaskFailure(faults.map(({ path, message }) => `${pathText(path)} ${message}`).join('\n'));
    const root = artifactRootOf(readSettings(sourceSettings, context.scope));
    findingsOf(context).artifacts.set(
      hostOf(context),
      new Map(artifacts.map((each) => [artifactPath(root, each), each])),
    );
    noteImages(context);
    context.controller.setVars('set_fact', valueLayer('artifacts_wanted', { artifact_root: root }));
    return { result: {} };
  },
});

const batchOf = ({ scope }: Context): string[] => [scope.get('ansible_play_batch')].flat().map(String);

/** The files of all hosts in the batch, each once. */
function wantedFiles(context: Context): Map<string, Artifact> {
  const { artifacts } = findingsOf(context);
  return new Map(batchOf(context).flatMap((host) => [...(artifacts.get(host) ?? [])]));
}

export const artifactsMissing = defineModule({
  name: 'artifacts_missing',
  description:
    'Returns as `files` the wanted files that must be downloaded. It fails if there are some and that is not allowed.',
  example: 'artifacts_missing:',
  args: {},
  control: true,
  plan(_, context) {
    const missing = [...wantedFiles(context)].filter(([path]) => !existsSync(path) || !existsSync(`${path}.sha256`));
    if (missing.length > 0 && !readSettings(sourceSettings, context.scope).artifact_download) {
      const list = bulleted(
        'artifact_dir lacks these files, or the .sha256 beside them:',
        missing.map(([path, { url }]) => `${path} (from ${url})`),
      );
      throw new TaskFailure(`${list}\nFill it with playbooks/fetch-artifacts.yaml, or set artifact_download=true.`);
    }
    return { result: { files: missing.map(([path, artifact]) => ({ ...artifact, path })) } };
  },
});

export const artifactsVerify = defineModule({
  name: 'artifacts_verify',
  description:
    'Checks each wanted file against the `.sha256` beside it, and likewise the images that are to be loaded.',
  example: 'artifacts_verify: { downloaded: [] }',
  args: {
    downloaded: {
      type: 'strings',
      required: true,
      description: "Paths that have just passed their makers' checksum. They get a `.sha256`.",
    },
  },
  control: true,
  async plan({ downloaded }, context) {
    const mismatches: string[] = [];
    for (const path of [...wantedFiles(context).keys()].filter((each) => !downloaded.includes(each))) {
      const [expected = ''] = readFileSync(`${path}.sha256`, 'utf8').trim().toLowerCase().split(/\s/);
      const actual = await sha256Of(path);
      if (actual !== expected)
        mismatches.push(
          `Checksum mismatch: ${path} has the sha256 ${actual}, but its .sha256 says ${JSON.stringify(expected)}. Delete both and fetch the file again.`,
        );
    }
    if (mismatches.length > 0) throw new TaskFailure(mismatches.join('\n'));
    await checkNotedImages(context, batchOf(context));
    const apply = async (): Promise<undefined> => {
      for (const path of downloaded) {
        const aside = `${path}.sha256.${process.pid}`;
        writeFileSync(aside, `${await sha256Of(path)}  ${basename(path)}\n`, { mode: 0o644 });
        renameSync(aside, `${path}.sha256`);
      }
    };
    return { result: {}, ...(downloaded.length > 0 && { apply }) };
  },
});

export const artifactsForSite = defineModule({
  name: 'artifacts_for_site',
  description: 'Returns as `sets` the files that an offline site needs, one list for each version and architecture.',
  example: 'artifacts_for_site:',
  args: {},
  control: true,
  checkVariables: checking(siteSettings),
  plan(_, { scope }) {
    const settings = readSettings(siteSettings, scope);
    const distribution = DISTRIBUTIONS[settings.kubernetes_distribution];
    const unpublished = settings.kubernetes_version.flatMap((version) =>
      settings.architectures.flatMap((arch) => (distribution.name === 'k8e' && k8eUnpublished(version, arch)) || []),
    );
    if (unpublished.length > 0) throw new TaskFailure([...new Set(unpublished)].join('\n'));
    const sets = settings.kubernetes_version.flatMap((version) =>
      settings.architectures.map((arch) => ({
        label: `${version} for ${arch}`,
        files: [
          ...siteArtifacts(settings, distribution, version, arch),
          ...(settings.etcd_version ? [etcdArtifact(settings.etcd_version, arch, settings.etcd_download_url)] : []),
          ...(settings.addons.some(({ chart }) => chart) ? [helmArtifact(settings, arch)] : []),
        ],
      })),
    );
    const listers = settings.artifact_images
      ? settings.kubernetes_version.map((each) => ownKubeadm(settings, each))
      : [];
    const files = listers.filter(({ arch }) => !settings.architectures.some((each) => each === arch));
    return { result: { sets: files.length > 0 ? [...sets, { label: 'kubeadm for this machine', files }] : sets } };
  },
});
