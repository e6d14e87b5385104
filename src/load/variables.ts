import { unlessFaulty } from '../document/diagnostic.js';
import { templatesIn, templatesOf } from '../graph/reads.js';
import { isBundled } from '../playbook/bundled.js';
import type { Play, Task } from '../playbook/model.js';
import { playSurroundings, surroundingsOf } from '../playbook/surroundings.js';
import { stepsOf } from '../playbook/walk.js';
import type { Layer } from '../vars/layer.js';
import type { Loaded } from './loaded.js';
import { isSurelySkipped } from './selection.js';
import { matchingHosts } from './targets.js';

/** Lets the modules that read variables check them for each host, before any connection. */
export function checkVariables(loaded: Loaded, limit: string | undefined, willRun: boolean): void {
  const { playbook, resolver } = loaded;
  let read: Set<string> | undefined;
  const isRead = (name: string): boolean => {
    read ??= namesRead(loaded);
    return read.has(name);
  };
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
        const found = resolver.loader.problems.attempt(() => module.checkVariables?.(scope, { isRead, complete }));
        for (const diagnostic of found ?? []) resolver.loader.problems.add(diagnostic);
      }
    }
  }
}

/** The variables that some task or other variable reads. */
function namesRead({ playbook, resolver }: Loaded): Set<string> {
  const { inventory, extraVars } = resolver;
  const ofPlay = (play: Play): readonly Layer[] => [...playSurroundings(play).defaults, ...playSurroundings(play).vars];
  const layers = new Set([
    ...inventory.hosts().flatMap((host) => inventory.layers(host)),
    ...extraVars,
    ...playbook.plays.flatMap(ofPlay),
  ]);
  const templates = [
    ...[...layers]
      .flatMap((layer) => unlessFaulty(() => [...layer.vars.values()]) ?? [])
      .flatMap(({ raw }) => templatesIn(raw)),
    ...playbook.plays
      .flatMap(stepsOf)
      .flatMap((step) => (step.kind === 'task' || step.kind === 'include' ? templatesOf(step) : [])),
  ];
  return new Set(templates.flatMap(({ reads }) => [...reads]));
}
