import { createReadStream, mkdirSync, statSync } from 'node:fs';
import { dirname } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { defineModule, type Host, type Module, succeeded, TaskFailure } from '../../../modules/module.js';
import { lines, type Script, sh } from '../../../transport/script.js';
import { sha256Of } from '../../digest.js';
import { HOST_PATHS } from '../../host-paths.js';
import { currentPlan } from '../../modules/current-plan.js';
import { type Asker, ask } from '../../observe/answers.js';
import { artifactPath } from '../../plan/artifacts.js';
import { artifactRootOf } from '../../settings/declared.js';
import { readSettings } from '../../settings/read.js';
import { type BundledImage, bundledImage, kubeadmList, listPath, recordList } from './bundle.js';
import { fetchImage, listImages } from './fetch.js';
import { fullName } from './names.js';
import { type ImagesPlan, isDue, observedImagesPlan, planImages } from './plan.js';
import { ownKubeadm, siteSettings } from './site.js';
import { CTR, heedsPins, IMAGES_MARKER, LIST_IMAGES, OUR_PIN, PINNED, type Store, storeIn } from './store.js';
import { checkPlans } from './verify.js';
import { declaredImageConfiguration } from './wanted.js';

const imagesForSite = defineModule({
  name: 'images_for_site',
  description:
    "Asks each version's kubeadm which images it needs, and notes that in `artifact_dir`. Returns as `images` all that the site needs, as `{name, arch}`.",
  example: 'images_for_site:',
  args: {},
  control: true,
  volatile: true,
  async plan(_, { scope, signal }) {
    const settings = readSettings(siteSettings, scope);
    if (!settings.artifact_images) return { result: { images: [] } };
    const root = artifactRootOf(settings);
    const lists = new Map<string, string[]>();
    for (const version of settings.kubernetes_version) {
      const kubeadm = artifactPath(root, ownKubeadm(settings, version));
      lists.set(version, await listImages(kubeadm, version, declaredImageConfiguration(settings), signal));
    }
    const sandbox = settings.containerd_sandbox_image ? [fullName(settings.containerd_sandbox_image)] : [];
    const names = new Set([...[...lists.values()].flat(), ...sandbox, ...settings.artifact_extra_images]);
    const images = settings.architectures.flatMap((arch) => [...names].map((name) => ({ name, arch })));
    const news = [...lists].filter(([version, list]) => !isDeepStrictEqual(kubeadmList(root, version), list));
    const apply = async (): Promise<undefined> => {
      for (const [version, list] of news) {
        mkdirSync(dirname(listPath(root, version)), { recursive: true });
        recordList(root, version, list);
      }
    };
    return { result: { images, changed: news.length > 0 }, ...(news.length > 0 && { apply }) };
  },
});

const imageFetch = defineModule({
  name: 'image_fetch',
  description: 'Copies an image into `artifact_dir` with skopeo, unless a sound archive of it is there.',
  example: 'image_fetch: { name: registry.k8s.io/pause:3.10, arch: amd64 }',
  args: {
    name: { type: 'str', required: true, description: 'The full name.' },
    arch: { type: 'str', required: true, description: 'As releases call it.' },
  },
  control: true,
  volatile: true,
  async plan({ name, arch }, { scope, signal }) {
    const root = artifactRootOf(readSettings(siteSettings, scope));
    const found = bundledImage(root, arch, name);
    if (found && (await sha256Of(found.path)) === found.sha256) return { result: { changed: false } };
    return { result: { changed: true }, apply: async () => void (await fetchImage(root, arch, name, signal)) };
  },
});

const storeOf = async (host: Asker): Promise<Store> => storeIn((await ask(host, { list: LIST_IMAGES })).list);

const withPrograms = (...scripts: Script[]): Script =>
  lines(sh`set -e; export PATH=${HOST_PATHS.programs}`, ...scripts);

/** The archive goes straight into containerd, which keeps each part under the digest that it works out itself. */
async function load(host: Host, { name, path }: BundledImage, snapshotter: string): Promise<void> {
  const stdin = { size: statSync(path).size, open: () => createReadStream(path) };
  const script = withPrograms(sh`${CTR} images import ${`--snapshotter=${snapshotter}`} - >/dev/null; cat >/dev/null`);
  succeeded(await host.run(script, { stdin }), `load ${name}`);
}

function labelScripts({ pin, unpin }: ImagesPlan): Script[] {
  return [
    ...pin.map((name) => sh`${CTR} images label ${name} ${`${PINNED}=pinned`} ${`${OUR_PIN}=1`}`),
    ...unpin.map(
      ({ name, staysPinned }) => sh`${CTR} images label ${name} ${staysPinned ? [] : `${PINNED}=`} ${`${OUR_PIN}=`}`,
    ),
  ];
}

const imagesLoad = defineModule({
  name: 'images_load',
  description:
    'Loads the images that the node needs from `artifact_dir` and pins them, and unpins those that it no longer needs.',
  example: 'images_load:',
  args: {},
  control: true,
  volatile: true,
  async plan(_, context) {
    const { situation, steps } = currentPlan(context);
    const observed = observedImagesPlan(situation);
    if (!observed || !steps.containerd) return { result: { skipped: true, msg: 'artifact_images is off' } };
    const { artifact_images } = situation.declared.settings;
    const { version, settings } = steps.containerd;
    if (artifact_images && !heedsPins(version))
      context.warn(
        `containerd ${version} cannot keep the kubelet from deleting unused images when the disk fills. That takes 1.6.25, 1.7.10 or 2.0.`,
      );
    if (artifact_images && !isDue(observed) && observed.lacking.length === 0) return { result: { changed: false } };
    // containerd may have been installed, or loaded, since the host was read.
    const plan = context.check ? observed : planImages(situation, await storeOf(context));
    await checkPlans(context, [plan]);
    return {
      result: { changed: isDue(plan), loaded: plan.load.map(({ name }) => name) },
      async apply(host) {
        const run = async (doing: string, ...scripts: Script[]): Promise<unknown> =>
          succeeded(await host.run(withPrograms(...scripts)), doing);
        await run(
          `write ${IMAGES_MARKER}`,
          sh`mkdir -p ${dirname(IMAGES_MARKER)}; echo 'version: 1' >${IMAGES_MARKER}`,
        );
        for (const image of plan.load) await load(host, image, settings.snapshotter);
        const store = (): Promise<Store> => storeOf({ probe: (question) => host.run(question) });
        const left = plan.load.length > 0 ? planImages(situation, await store()) : plan;
        if (left.load.length > 0)
          throw new TaskFailure(
            `containerd has no ${left.load.map(({ name }) => name).join(', ')} with the digest that was loaded`,
          );
        await run('pin the images', ...labelScripts(left), ...(artifact_images ? [] : [sh`rm ${IMAGES_MARKER}`]));
        return undefined;
      },
    };
  },
});

export const imagesModules: readonly Module[] = [imagesForSite, imageFetch, imagesLoad];
