// Checks the bundle for every host of a run, before any is changed.
import { type Context, TaskFailure } from '../../../modules/module.js';
import { sha256Of } from '../../digest.js';
import { currentPlan } from '../../modules/current-plan.js';
import { bulleted, findingsOf, hostOf, perRun } from '../../modules/findings.js';
import type { BundledImage } from './bundle.js';
import { FILL, type ImagesPlan, observedImagesPlan } from './plan.js';

interface Noted {
  readonly plans: Map<string, ImagesPlan | undefined>;
  /** Each archive is read once in a run, however many nodes load it. */
  readonly sums: Map<string, Promise<string>>;
}

const notedIn = perRun((): Noted => ({ plans: new Map(), sums: new Map() }));

export function noteImages(context: Context): void {
  const host = hostOf(context);
  if (findingsOf(context).observed(host))
    notedIn(context).plans.set(host, observedImagesPlan(currentPlan(context).situation));
}

export async function checkArchives(context: Context, images: readonly BundledImage[]): Promise<void> {
  const { sums } = notedIn(context);
  const damaged: string[] = [];
  for (const [path, { sha256 }] of new Map(images.map((image) => [image.path, image]))) {
    const sum = sums.get(path) ?? sha256Of(path);
    sums.set(path, sum);
    if ((await sum) !== sha256) damaged.push(path);
  }
  if (damaged.length > 0)
    throw new TaskFailure(
      `${bulleted('These archives do not have the sha256 that the .json beside each gives:', damaged)}\nCopy them again, or run playbooks/fetch-artifacts.yaml.`,
    );
}

export async function checkPlans(context: Context, plans: readonly ImagesPlan[]): Promise<void> {
  const lacking = [...new Set(plans.flatMap((plan) => plan.lacking))];
  if (lacking.length > 0) throw new TaskFailure(`${bulleted('artifact_dir lacks:', lacking)}\n${FILL}`);
  await checkArchives(
    context,
    plans.flatMap((plan) => plan.load),
  );
}

export function checkNotedImages(context: Context, hosts: readonly string[]): Promise<void> {
  const { plans } = notedIn(context);
  return checkPlans(
    context,
    hosts.flatMap((host) => plans.get(host) ?? []),
  );
}
