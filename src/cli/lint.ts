import { type Command, Option } from 'commander';
import type { Finding } from '../lint/rule.js';
import { EXIT } from '../run/options.js';
import { wantsColor } from './diagnostics.js';
import { addInputOptions, type InputOptions } from './inputs.js';
import { terminalPrompt } from './prompt.js';

interface Options extends InputOptions {
  readonly output?: 'text' | 'json' | 'github';
}

export function register(program: Command): void {
  const command = program
    .command('lint')
    .description('find ordering faults, without any host')
    .argument('<playbook|role...>', 'playbooks, roles, or folders of roles');
  addInputOptions(command)
    .addOption(new Option('--output <format>', 'github prints annotations').choices(['text', 'json', 'github']))
    .action(lint);
}

async function lint(targets: readonly string[], options: Options): Promise<void> {
  const [{ lintTarget }, { sorted }, { asAnnotation, asJson, asText }] = await Promise.all([
    import('../lint/targets.js'),
    import('../lint/lint.js'),
    import('../lint/format.js'),
  ]);
  const terminal = terminalPrompt();
  // Each target is loaded afresh, and a vault's password is still asked for once.
  const answers = new Map<string, Promise<string>>();
  const prompt: typeof terminal =
    terminal &&
    ((question, how): Promise<string> => {
      const answer = answers.get(question) ?? terminal(question, how);
      answers.set(question, answer);
      return answer;
    });
  const all: Finding[] = [];
  for (const target of targets) all.push(...(await lintTarget(target, { ...options, prompt })));
  const findings = sorted(all);
  const each = { json: asJson, github: asAnnotation, text: undefined }[options.output ?? 'text'];
  process.stdout.write(each ? findings.map(each).join('') : asText(findings, wantsColor(process.stdout)));
  if (findings.some(({ severity }) => severity === 'error')) process.exitCode = EXIT.badInput;
}
