import { dirname } from 'node:path';
import { type Command, Option } from 'commander';
import { Ansible } from '../ansible/ansible.js';
import { formatPosition, inputError, Problems } from '../document/diagnostic.js';
import { shortPath } from '../document/print.js';
import { plainScalar } from '../document/scalar.js';
import { didYouMean } from '../document/suggest.js';
import { type Dict, isDict, type Value } from '../document/value.js';
import { extension } from '../playbook/extension.js';
import { loadPlaybook, locatePlaybook } from '../playbook/load.js';
import { playSurroundings } from '../playbook/surroundings.js';
import { toText } from '../template/text.js';
import { type Explained, explain, type Source } from '../vars/explain.js';
import type { Surroundings } from '../vars/layer.js';
import { resolveRaw } from '../vars/resolve.js';
import { Resolver } from '../vars/resolver.js';
import { MASK } from '../vars/secrets.js';
import { addInputOptions, type InputOptions, type Inputs, loadInputs, requireHost } from './inputs.js';
import { jsonText, reportProblems } from './show.js';

interface Options extends InputOptions {
  readonly playbook?: string;
  readonly play?: string;
  readonly explain?: boolean;
  readonly showSecrets?: boolean;
  readonly output: 'text' | 'json';
}

export function register(program: Command): void {
  const command = program
    .command('vars')
    .description("show a host's variables, and where each comes from")
    .argument('<host>', 'its name in the inventory')
    .argument('[names...]', 'show only these variables')
    .option('--explain', 'show the file and line of each value, and what it overrode')
    .option('--playbook <file>', "add the variables of the playbook's plays and roles")
    .option('--play <number>', 'with --playbook, only that play; the first is 1')
    .option('--show-secrets', 'do not mask passwords and what comes from a vault')
    .addOption(new Option('--output <format>', 'how to print').choices(['text', 'json']).default('text'));
  addInputOptions(command).action(showVars);
}

async function showVars(host: string, wanted: readonly string[], options: Options): Promise<void> {
  if (options.play !== undefined && options.playbook === undefined) throw inputError('--play needs --playbook');
  const playbook =
    options.playbook === undefined
      ? undefined
      : locatePlaybook(options.playbook, new Ansible(process.cwd()).collections);
  const playbookDir = playbook && dirname(playbook);
  const ansible = new Ansible(playbookDir ?? process.cwd());
  const inputs = await loadInputs(options, { playbookDir, plugins: ansible });
  const { problems, loader, inventory, extraVars } = inputs;
  const resolver = new Resolver({
    inventory,
    loader,
    extraVars,
    magic: { playbook_dir: playbookDir ?? process.cwd() },
  });
  if (!problems.failed) problems.attempt(() => requireHost(inventory, host));
  const plays =
    playbook && !problems.failed
      ? problems.attempt(() => playsFor(host, playbook, options.play, resolver, inputs, ansible))
      : [];
  loader.checkVaultPassword();
  reportProblems(problems, loader.secrets);

  const found = new Problems();
  const byName = new Map<string, Explained>();
  const outside: Surroundings = {
    defaults: [],
    vars: [],
    params: [],
    locals: () => undefined,
    searchPath: [process.cwd()],
  };
  for (const surroundings of plays?.length ? plays : [outside]) {
    // Speculative, so that looking at a variable never runs a command or makes a password file.
    const plain = { ...surroundings, speculative: true };
    const early = plain.defaults.includes(extension().defaults)
      ? [extension().earlyFacts(resolver.scope(host, plain))]
      : [];
    const scope = resolver.scope(host, { ...plain, defaults: [...early, ...plain.defaults] });
    const names =
      wanted.length > 0
        ? wanted.filter((name) => scope.has(name))
        : [...scope.names()].filter((name) => scope.definitions(name).length > 0);
    for (const variable of explain(names, scope, loader, options.showSecrets ?? false)) {
      const first = byName.get(variable.name);
      if (first?.value === undefined) byName.set(variable.name, variable);
      else if (variable.value !== undefined && jsonText(first.value) !== jsonText(variable.value)) {
        found.warn(
          `"${variable.name}" has another value in a later play`,
          variable.sources[0]?.at,
          'See it with --play NUMBER.',
        );
      }
    }
  }
  for (const name of wanted.filter((each) => !byName.has(each))) {
    found.error(
      `${host} has no variable "${name}"`,
      undefined,
      didYouMean(name, resolver.scope(host, plays?.[0]).names()),
    );
  }
  const variables = [...byName.values()].sort((a, b) => (a.name < b.name ? -1 : 1));
  // The text shows a warning's cause beside its variable.
  for (const problem of variables.flatMap((variable) => variable.problems)) {
    if (problem.severity === 'error' || options.output === 'json') found.add(problem);
  }
  const print = options.output === 'json' ? asJson : asText;
  process.stdout.write(print(variables, options.explain ?? false));
  reportProblems(found, loader.secrets);
}

/** The surroundings of each play that runs on the host. */
function playsFor(
  host: string,
  file: string,
  only: string | undefined,
  resolver: Resolver,
  inputs: Inputs,
  borrowed: Ansible,
): Surroundings[] {
  const { loader, dialect, config, inventory } = inputs;
  const { plays } = loadPlaybook(file, {
    loader,
    resolver,
    dialect,
    roleFolders: config?.rolesPath,
    moduleFolders: config?.library,
    borrowed,
  });
  if (only !== undefined) {
    const play = plays[Number(only) - 1];
    if (!play) throw inputError(`--play must be a number from 1 to ${plays.length}`);
    return [playSurroundings(play)];
  }
  const matching = plays.filter((play) => {
    const hosts = resolveRaw(play.hosts.raw, resolver.scope('localhost', playSurroundings(play)));
    return inventory.match([hosts].flat().map(toText).join(','), play.hosts.at).includes(host);
  });
  if (matching.length === 0) loader.problems.warn(`no play of ${shortPath(file)} runs on ${host}`);
  return matching.map(playSurroundings);
}

type Place = Pick<Source, 'origin' | 'at'>;

function asJson(variables: readonly Explained[], explained: boolean): string {
  const place = ({ origin, at }: Place): Dict => ({ origin, file: at?.file ?? null, line: at?.line ?? null });
  const source = (each: Source): Dict => ({ ...place(each), written: each.written });
  const entries = variables.flatMap(({ name, value, from, sources: [winner, ...overridden] }): [string, Value][] => {
    if (!explained) return value === undefined ? [] : [[name, value]];
    const others = from.map((other) => ({ name: other.name, ...place(other) }));
    const history = { ...(winner && source(winner)), overrides: overridden.map(source) };
    return [[name, { ...(value !== undefined && { value }), ...history, ...(from.length > 0 && { from: others }) }]];
  });
  return `${jsonText(Object.fromEntries(entries))}\n`;
}

/** YAML, with the explanations as comments. */
function asText(variables: readonly Explained[], explained: boolean): string {
  const place = ({ origin, at }: Place): string =>
    at ? `${formatPosition({ ...at, file: shortPath(at.file) })} (${origin})` : origin;
  const lines = variables.flatMap(({ name, value, problems, computed, from, sources: [winner, ...overridden] }) => {
    const cause = problems[0]?.severity === 'warning' ? problems[0].message.split('\n')[0] : `"${name}" has an error`;
    const head = value === undefined ? [`# ${cause}`] : block(`${name}:`, value);
    if (!explained) return head;
    if (!winner) return [...head, '  # set by tsplay'];
    const origins =
      from.length > 0
        ? from.map((other) => `${other.name} in ${place(other)}`)
        : [`${place(winner)}${computed ? `: ${brief(winner.written)}` : ''}`];
    return [
      ...head,
      ...origins.map((origin) => `  # from ${origin}`),
      ...overridden.map((source) => `  # overrides ${place(source)}: ${brief(source.written)}`),
    ];
  });
  return lines.map((line) => `${line}\n`).join('');
}

function block(label: string, value: Value): string[] {
  const items = Array.isArray(value) ? value.map((item): [string, Value] => ['-', item]) : [];
  const entries = isDict(value)
    ? Object.entries(value).map(([key, item]): [string, Value] => [`${inline(key)}:`, item])
    : items;
  if (entries.length === 0) return [`${label} ${inline(value)}`];
  const [first = '', ...rest] = entries.flatMap(([key, item]) => block(key, item));
  const below = rest.map((line) => `  ${line}`);
  return label === '-' ? [`- ${first}`, ...below] : [label, `  ${first}`, ...below];
}

function inline(value: Value): string {
  if (typeof value === 'number') return String(value);
  const isPlain =
    typeof value === 'string' &&
    /^[\w/~.][\w/~.@+=,-]*(?:[: ][\w/~.@+=,-]+)*$/.test(value) &&
    plainScalar(value) === value;
  return isPlain ? value : jsonText(value);
}

function brief(value: Value): string {
  const text =
    value === MASK || (typeof value === 'string' && /^(?:!vault|<.*>|.*\{\{.*)$/.test(value)) ? value : inline(value);
  return text.length > 200 ? `${text.slice(0, 200)}...` : text;
}
