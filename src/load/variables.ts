import { unlessFaulty } from '../document/diagnostic.js';
import { type Unheeded, unheededWarnings } from '../document/unheeded.js';
import { templatesIn, templatesOf } from '../graph/reads.js';
import type { Variables } from '../modules/traits.js';
import { isBundled } from '../playbook/bundled.js';
import type { Play, Task } from '../playbook/model.js';
import { playSurroundings, surroundingsOf } from '../playbook/surroundings.js';
import { stepsOf } from '../playbook/walk.js';
import type { Template } from '../template/template.js';
import type { Layer } from '../vars/layer.js';
import type { Loaded } from './loaded.js';
import { isSurelySkipped } from './selection.js';
import { matchingHosts } from './targets.js';

/** Lets the modules that read variables check them for each host, before any connection. */
export function checkVariables(loaded: Loaded, limit: string | undefined, willRun: boolean): void {
  const { playbook, resolver } = loaded;
  let readers: Map<string, Set<string>> | undefined;
  const isRead: Variables['isRead'] = (name, except) => {
    readers ??= readersOf(loaded);
    return [...(readers.get(name) ?? [])].some((reader) => !except?.(reader));
  };
  const unheeded: Unheeded[] = [];
  const passOver: Variables['passOver'] = (settings) => unheeded.push(...settings);
  // A user's playbook may prompt for a variable, or set it in a task.
  const complete = willRun && isBundled(playbook.file);
  for (const play of playbook.plays) {
    const tasks = stepsOf(play).filter((step): step is Task => step.kind === 'task' && !!step.module.checkVariables);
    const files = play.varsFiles.flatMap((entry) => ('layers' in entry ? entry.layers : []));
    const hosts = tasks.length > 0 ? (unlessFaulty(() => matchingHosts(loaded, play, limit)) ?? []) : [];
    for (const { module, settings } of tasks) {
      const surroundings = surroundingsOf(settings, [...play.vars, ...files], play.publicRoles);
      for (const host of hosts) {
        const scope = resolver.scope(host, { ...surroundings, speculative: true });
        if (isSurelySkipped(settings, scope)) continue;
        const found = resolver.loader.problems.attempt(() =>
          module.checkVariables?.(scope, { isRead, passOver, complete }),
        );
        for (const diagnostic of found ?? []) resolver.loader.problems.add(diagnostic);
      }
    }
  }
  for (const warning of unheededWarnings(unheeded)) resolver.loader.problems.add(warning);
}

/** For each variable that is read, the variables that read it. A task counts as one with an empty name. */
function readersOf({ playbook, resolver }: Loaded): Map<string, Set<string>> {
  const { inventory, extraVars } = resolver;
  const ofPlay = (play: Play): readonly Layer[] => [...playSurroundings(play).defaults, ...playSurroundings(play).vars];
  const layers = new Set([
    ...inventory.hosts().flatMap((host) => inventory.layers(host)),
    ...extraVars,
    ...playbook.plays.flatMap(ofPlay),
  ]);
  const readers = new Map<string, Set<string>>();
  const note = (reader: string, templates: readonly Template[]): void => {
    for (const name of templates.flatMap(({ reads }) => [...reads]))
      readers.set(name, (readers.get(name) ?? new Set<string>()).add(reader));
  };
  for (const layer of layers)
    for (const [name, { raw }] of unlessFaulty(() => [...layer.vars]) ?? []) note(name, templatesIn(raw));
  for (const step of playbook.plays.flatMap(stepsOf))
    if (step.kind === 'task' || step.kind === 'include') note('', templatesOf(step));
  return readers;
}
