import { crypto } from '../../document/packages.js';
import { own } from '../../document/value.js';
import { type Context, defineModule } from '../../modules/module.js';
import { overlay } from '../../template/file-variables.js';
import { valueLayer } from '../../vars/resolve.js';
import { droppedKeys } from '../containerd/own-config.js';
import { CONTAINERD_CONFIG } from '../host-paths.js';
import type { Plan } from '../plan/plan.js';
import { runtimeChanges as compare, type RuntimeChanges, type RuntimeFile } from '../plan/runtime-files.js';
import { currentPlan } from './current-plan.js';

/** Through the role's own template, which may be an operator's copy. */
export function renderFile(
  { template, vars }: RuntimeFile,
  { scope, findFile }: Pick<Context, 'scope' | 'findFile'>,
): string {
  const within = overlay(scope, (name) => own(vars, name) ?? scope.get(name));
  return scope.readTemplate(findFile('templates', template), 'handlebars').render(within);
}

export function changesOf(runtime: Plan['runtime'], context: Pick<Context, 'scope' | 'findFile'>): RuntimeChanges {
  const sha1 = (file: RuntimeFile): string =>
    crypto().createHash('sha1').update(renderFile(file, context)).digest('hex');
  return compare(
    runtime.files.map((file) => ({ ...file, sha1: sha1(file) })),
    runtime,
  );
}

export const runtimeChanges = defineModule({
  name: 'runtime_changes',
  description:
    "Renders the container runtime's files, compares them with what the host was seen to have, and sets the fact `runtime_changes`.",
  example: 'runtime_changes:',
  args: {},
  control: true,
  setsVariables: 'unknown',
  plan(_, context) {
    const { runtime, situation } = currentPlan(context);
    const changes = changesOf(runtime, context);
    const config = runtime.files.find(({ path }) => path === CONTAINERD_CONFIG && runtime.found.get(path)?.ours);
    const old = config && changes.paths.includes(config.path) && situation.host.containerd?.texts.get(config.path);
    const dropped_keys = old ? droppedKeys(old, renderFile(config, context)) : [];
    const facts = { runtime_changes: { ...changes, dropped_keys } };
    context.controller.setVars('set_fact', valueLayer('runtime_changes', facts));
    return { result: { paths: changes.paths } };
  },
});
