import { type Problems, unlessFaulty } from '../document/diagnostic.js';
import { globPattern } from '../document/glob.js';
import { didYouMean } from '../document/suggest.js';
import type { AnsibleConfig } from '../inventory/ansible-cfg.js';
import type { Playbook, Settings, Step } from '../playbook/model.js';
import { stepName } from '../playbook/names.js';
import { roleOf, walk } from '../playbook/walk.js';
import { evaluateCondition } from '../template/compile.js';
import type { Scope } from '../template/template.js';
import type { RunChoices } from './options.js';

export interface Selection {
  /** Whether any tags were asked for or against. */
  readonly byTags: boolean;
  /** `hostTags` are the step's templated tags as one host sees them. */
  has(step: Step, hostTags?: readonly string[]): boolean;
}

const SPECIAL_TAGS = ['all', 'always', 'never', 'tagged', 'untagged'];

/** The tags of the command line add to those of ansible.cfg and the environment. */
export function chosenTags(
  { tags = [], skipTags = [] }: RunChoices,
  config?: AnsibleConfig,
): { tags: string[]; skipTags: string[] } {
  return { tags: [...(config?.tags ?? []), ...tags], skipTags: [...(config?.skipTags ?? []), ...skipTags] };
}

/** The steps that --tags, --skip-tags and --start-at-task leave. */
export function select(
  playbook: Playbook,
  { tags = [], skipTags = [], startAtTask }: RunChoices,
  problems: Problems,
): Selection {
  const needsSteps = tags.length + skipTags.length > 0 || startAtTask !== undefined;
  const steps = needsSteps ? playbook.plays.flatMap((play) => [...walk(play.body)]) : [];
  const known = new Set([...SPECIAL_TAGS, ...steps.flatMap((step) => step.settings.tags)]);
  for (const tag of [...tags, ...skipTags]) {
    if (!known.has(tag))
      problems.warn(`no task that is known before the run has the tag "${tag}"`, undefined, didYouMean(tag, known));
  }
  const passedOver = new Set(startAtTask === undefined ? [] : stepsBefore(startAtTask, steps, problems));
  return {
    byTags: tags.length + skipTags.length > 0,
    has: (step, hostTags = []) =>
      !passedOver.has(step) &&
      isTagged([...step.settings.tags, ...hostTags], tags.length > 0 ? tags : ['all'], skipTags),
  };
}

/** Whether one of a step's conditions is false. One that cannot be worked out is left for the step to report. */
export function isSurelySkipped({ when }: Settings, scope: Scope): boolean {
  return when.some(({ test }) => unlessFaulty(() => evaluateCondition(test, scope)) === false);
}

function isTagged(own: readonly string[], wanted: readonly string[], unwanted: readonly string[]): boolean {
  const named = (list: readonly string[]): boolean =>
    own.some((tag) => list.includes(tag)) || (own.length === 0 && list.includes('untagged'));
  const inGeneral = wanted.includes('all') || (own.length > 0 && wanted.includes('tagged'));
  const runs = own.includes('always') || named(wanted) || (inGeneral && !own.includes('never'));
  const allSkipped = unwanted.includes('all') && !own.includes('always');
  return runs && !named(unwanted) && !allSkipped && !(own.length > 0 && unwanted.includes('tagged'));
}

function stepsBefore(name: string, steps: readonly Step[], problems: Problems): Step[] {
  const pattern = globPattern(name, { sets: false, ignoreCase: true });
  const named = steps.filter((step) => step.kind === 'task' || step.kind === 'include');
  const start = named.find(
    (step) => pattern.test(stepName(step)) || pattern.test(`${roleOf(step)?.name} : ${stepName(step)}`),
  );
  if (!start) {
    problems.error(
      `--start-at-task: there is no task "${name}"`,
      undefined,
      didYouMean(name, named.map(stepName)) ?? '--list-tasks shows them.',
    );
    return [];
  }
  return named
    .slice(0, named.indexOf(start))
    .filter((step) => step.kind === 'task' || ![...walk(step)].includes(start));
}
