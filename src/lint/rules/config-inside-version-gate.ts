import type { Position } from '../../document/diagnostic.js';
import type { Condition, Task } from '../../playbook/model.js';
import { stepName } from '../../playbook/names.js';
import { roleOf } from '../../playbook/walk.js';
import { contradict, requirements, splitAt } from '../conditions.js';
import { installsPackages, isConfig, isProgram, restartedBy, writesIn } from '../effects.js';
import type { PlayView } from '../play-view.js';
import { type Probe, probesBehind } from '../probes.js';
import type { Objection, Rule } from '../rule.js';
import { shown } from '../values.js';

interface Gate {
  readonly condition: Condition;
  readonly probe: Probe;
}

/** `is version(wanted, '<=')` holds on a host that has the wanted version too. */
const HOLDS_WHEN_EQUAL = /^(?!not\b)[^']* is version\w*\(.*'(?:<=|>=|==|le|ge|eq)'/;

/** What is set only while a program is being installed never reaches the hosts that have it already. */
export const configInsideVersionGate: Rule = {
  name: 'config-inside-version-gate',
  local: true,
  check(view) {
    const gateOf = gateFinder(view);
    const configs = writesIn(view).filter(isConfig);
    const free = new Set(configs.filter(({ task }) => !gateOf(task)).map(({ path }) => path));
    const files = configs.flatMap(({ task, path, at }) => {
      const gate = !free.has(path) && gateOf(task);
      const fix = 'Move it out of the condition, and notify a restart. Keep only the installing of the program inside.';
      return gate ? [objection(task, at, `${shown(path)} is written`, gate, fix)] : [];
    });
    const restartedElsewhere = new Set(
      [
        ...view.handlerTasks,
        ...view.tasks.filter((task) => restartedBy(view, task).length > 0 && !gateOf(task)),
      ].flatMap((task) => restartedBy(view, task)),
    );
    // Restarting a program because it has just been replaced is sound, unless that is the only restart for its config.
    const restarts = view.tasks.flatMap((task) => {
      const service = restartedBy(view, task).find((name) => !restartedElsewhere.has(name));
      const gate =
        service !== undefined && configs.some((write) => roleOf(write.task) === roleOf(task)) && gateOf(task);
      const fix = 'Make it a handler, and notify it from every task that writes the program or its config.';
      return gate ? [objection(task, task.at, `${shown(service)} is restarted`, gate, fix)] : [];
    });
    return [...files, ...restarts];
  },
};

function objection(step: Task, at: Position, what: string, { condition, probe }: Gate, fix: string): Objection {
  return {
    step,
    at,
    message: `${what} only under a test of what is installed, so a host that has the right version never gets a change`,
    fix,
    related: [
      { message: 'this is the condition', at: condition.test.at },
      { message: `it depends on "${stepName(probe.task)}"`, at: probe.task.at },
    ],
  };
}

/** Configuring a program only where it is found is sound, so a gate is a condition that holds when it is not. */
function gateFinder(view: PlayView): (task: Task) => Gate | undefined {
  const installers = [
    ...view.tasks.filter(installsPackages),
    ...writesIn(view).flatMap(({ task, kind, path }) =>
      kind === 'unpack' || kind === 'download' || (kind === 'content' && isProgram(path)) ? [task] : [],
    ),
  ];
  const guardInstalls = new Set(installers.flatMap((task) => view.conditionsOf(task).flatMap(requirements)));
  const guardConfigs = [
    ...new Set(
      writesIn(view)
        .filter(isConfig)
        .flatMap(({ task }) => view.conditionsOf(task).flatMap(requirements)),
    ),
  ];
  const known = new Map<Condition, Gate | undefined>();
  const asGate = (task: Task, condition: Condition): Gate | undefined => {
    for (const requirement of requirements(condition).filter((each) => !HOLDS_WHEN_EQUAL.test(each))) {
      const ways = splitAt('or', requirement).map((way) => probesBehind(view, task, condition.test, way));
      const probes = ways.flat();
      const missing = ways.every((way) => way.length > 0) ? probes.find((each) => each.missing) : undefined;
      // With a config for the opposite case too, the test chooses between two programs.
      const chooses = (): boolean => guardConfigs.some((other) => contradict(other, requirement));
      const probe = guardInstalls.has(requirement) ? probes[0] : missing && !chooses() && missing;
      if (probe) return { condition, probe };
    }
    return undefined;
  };
  return (task) => {
    for (const condition of view.conditionsOf(task)) {
      if (!known.has(condition)) known.set(condition, asGate(task, condition));
      const gate = known.get(condition);
      if (gate) return gate;
    }
    return undefined;
  };
}
