// plan, apply, status and kubeconfig: thin fronts to the bundled playbooks of those names.
import { join } from 'node:path';
import type { Command } from 'commander';
import { packageRoot } from '../playbook/bundled.js';
import { addInputOptions } from './inputs.js';
import { addReportOptions } from './reports.js';
import { addFleetOptions, addLockOptions, addLoginOptions, type Options, runPlaybook } from './run.js';

function front(program: Command, name: string, description: string): Command {
  const command = addFleetOptions(addInputOptions(program.command(name).description(description)));
  return addLoginOptions(command).option(
    '-v, --verbose',
    "show each task's result",
    (_value, level?: number) => (level ?? 0) + 1,
  );
}

function run(name: string, options: Options): Promise<void> {
  return runPlaybook(join(packageRoot, 'playbooks', `${name}.yaml`), { ...options, again: () => ['tsplay', name] });
}

const QUESTIONS = {
  plan: 'list how the cluster differs from the inventory, and change nothing; exit 3 if it does',
  status: 'show the nodes, the control plane, etcd and the certificates; exit 3 if one is not healthy',
};

export function register(program: Command): void {
  const ask = (name: keyof typeof QUESTIONS): void => {
    addReportOptions(front(program, name, QUESTIONS[name])).action((options: Options) =>
      run(name, { ...options, check: true, failOnChange: true, answerOnly: true }),
    );
  };
  ask('plan');
  const apply = front(program, 'apply', 'show the plan, ask, and make the cluster run what the inventory declares')
    .option('-y, --yes', 'do not ask')
    .option('-C, --check', 'stop after the plan')
    .option('-D, --diff', "show how containerd's files change")
    .option('--fail-on-change', 'exit 3 if anything changed, or would');
  addReportOptions(addLockOptions(apply)).action(({ yes, extraVars = [], ...options }: Options & { yes?: boolean }) =>
    run('apply', { ...options, extraVars: [...extraVars, `{ apply_asks: ${!yes} }`] }),
  );
  ask('status');
  addReportOptions(
    front(
      program,
      'kubeconfig',
      "save a kubeconfig with a new certificate for the cluster's admin, in kubeconfig_file",
    ),
  ).action((options: Options) => run('kubeconfig', options));
}
