// The one question to each node: what any run asks, and what only a new node's settings need.
import type { Dict } from '../../document/value.js';
import { type Script, sh } from '../../transport/script.js';
import type { Distribution } from '../distributions.js';
import { type Answers, type Asker, contents, contentsIn, textOf } from '../observe/answers.js';
import { mappingIn } from '../observe/documents.js';
import { askHost, type Host, type HostAnswers, readHost } from '../observe/host.js';
import { SERVICE_QUESTIONS } from '../upkeep/endpoint/observe.js';
import { namesIn } from './hosts-entries.js';

export interface Surveyed {
  readonly host: Host;
  /** The names in /etc/hosts, with their addresses. */
  readonly names: ReadonlyMap<string, string>;
  /** By path: the keys of the registries' client certificates, or all the settings of k3s and the files that they name. */
  readonly files: ReadonlyMap<string, string>;
  /** The arguments in the unit of k3s, and some of the environment of its process. */
  readonly service: { readonly words: readonly string[]; readonly environment: Readonly<Record<string, string>> };
}

type Question = 'etcHosts' | 'settingFiles' | 'service';

export type NodeAnswers = HostAnswers & { readonly answers: Answers<Question> };

/** It reads $hosts, $loose and $dump, which the questions about containerd set. Any word in quotes may name a key. */
const CLIENT_KEYS = sh`(IFS='
'
quoted() { tr "'" '"' | grep -o '"[^"]*"' | tr -d '"'; }
named=$(printf '%s\n' "$loose"; printf '%s\n' "$dump" | grep '^ *key_file = ' | quoted
  for file in $hosts; do grep -sv '^ *#' "$file" | quoted | while read -r word; do
    case $word in /*) printf '%s\n' "$word" ;; *) printf '%s\n' "\${file%/*}/$word" ;; esac
  done; done)
set -f
${contents(sh`$(for path in $named; do [ -f "$path" ] && grep -l 'PRIVATE KEY-----' "$path"; done)`)})`;

function k3sQuestions({ name, config_dir }: Distribution): Record<Exclude<Question, 'etcHosts'>, Script> {
  const registries = `${config_dir}/registries.yaml`;
  const named = sh`$([ ! -f ${registries} ] || tr '{,' '\n\n' <${registries} |
  sed -En "s/^ *\"?(ca|cert|key)_file\"?: *[\"']?(\/[^\"'}#]*[^\"'}#[:space:]]).*/\2/p")`;
  return {
    settingFiles: sh`(IFS='
'
${contents(sh`${config_dir}/config.yaml ${config_dir}/config.yaml.d/*.y*ml ${registries} ${named}`)})`,
    service: sh`for unit in ${name} ${`${name}-agent`}; do
  pid=$(systemctl show "$unit" --property MainPID --value)
  [ "\${pid:-0}" = 0 ] || {
    systemctl show "$unit" --property ExecStart
    tr '\0' '\n' <"/proc/$pid/environ" | sed -n '/^\(https\?_proxy\|no_proxy\|k3s_url\|k8e_url\)=./Ip'
  }
done`,
  };
}

export function askNode(host: Asker, distribution: Distribution, facts: () => Promise<Dict>): Promise<NodeAnswers> {
  const more: Record<Question, Script> = {
    etcHosts: sh`[ ! -e /etc/hosts ] || cat /etc/hosts`,
    ...(distribution.steps === 'k3s'
      ? k3sQuestions(distribution)
      : { ...SERVICE_QUESTIONS, settingFiles: CLIENT_KEYS, service: sh`:` }),
  };
  return askHost(host, distribution, facts, more) as Promise<NodeAnswers>;
}

export function readNode(given: NodeAnswers, distribution: Distribution): Surveyed {
  const { etcHosts, settingFiles, service } = given.answers;
  // A run asks for the lines of the declared names, which are not known yet.
  const answers = { ...given.answers, hostsLines: etcHosts };
  const host = readHost({ ...given, answers }, distribution);
  const printed = textOf(service, `the service ${distribution.name}`);
  // Go reads the name in capitals first.
  const variables = [...printed.matchAll(/^(\w+_\w+)=(.*)$/gm)].map(([, name = '', value = '']) => [name, value]);
  const environment = variables.sort().map(([name = '', value]) => [name.toUpperCase(), value]);
  const files = contentsIn(settingFiles, "the registries' files");
  // Here a file that cannot be parsed costs only its own node.
  for (const [path, text] of files) if (/\.ya?ml$/.test(path)) mappingIn(text, path);
  return {
    host,
    names: namesIn(textOf(etcHosts, '/etc/hosts')),
    files,
    service: {
      words: /^ExecStart=.* argv\[\]=(.*?) ; ignore_errors=/m.exec(printed)?.[1]?.split(' ').slice(2) ?? [],
      environment: Object.fromEntries(environment.reverse()),
    },
  };
}
