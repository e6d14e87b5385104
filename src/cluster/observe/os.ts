// The kernel's settings, and the parts of the OS that the inventory names.

import { normal } from '../../modules/system/sysctl.js';
import { type Script, sh } from '../../transport/script.js';
import { OS_FILES } from '../host-paths.js';
import { type Answer, contents, contentsIn, linesOf } from './answers.js';

export interface WantedOs {
  readonly sysctls: readonly string[];
  readonly modules: readonly string[];
  readonly packages: readonly string[];
  readonly hostNames: readonly string[];
}

export type HostsLine = { readonly address: string; readonly names: readonly string[] };

export interface OsState {
  /** The kernel's values. A key that it does not have is left out. */
  readonly sysctls: ReadonlyMap<string, string>;
  /** What tsplay's files set and load at boot. */
  readonly bootSysctls: ReadonlyMap<string, string>;
  readonly bootModules: readonly string[];
  readonly missingModules: readonly string[];
  readonly missingPackages: readonly string[];
  /** tsplay's block in /etc/hosts, and every line of that file with a wanted name. */
  readonly hostsBlock: readonly HostsLine[];
  readonly hostsLines: readonly HostsLine[];
}

/** A name whose first separator is a dot writes the dots of its path as slashes. */
const sysctls = (names: Script): Script => sh`for name in ${names}; do
  case \${name%%[./]*}. in "\${name%%.*}.") path=$(printf %s "$name" | tr ./ /.) ;; *) path=$name ;; esac
  ! value=$(cat "/proc/sys/$path" 2>/dev/null) || printf '%s=%s\n' "$name" "$value"
done`;

export function osQuestions({ sysctls: keys, modules, packages, hostNames }: WantedOs): Record<string, Script> {
  const ifAny = (name: string, list: readonly string[], script: Script): Record<string, Script> =>
    list.length > 0 ? { [name]: script } : {};
  const ours = sh`$(sed -n 's/^\([^#;= ]*\) *=.*/\1/p' ${OS_FILES.sysctls} 2>/dev/null)`;
  return {
    osFiles: contents(sh`${OS_FILES.sysctls} ${OS_FILES.modules}`),
    sysctls: sysctls(
      sh`net.ipv4.ip_forward net.bridge.bridge-nf-call-iptables net.bridge.bridge-nf-call-ip6tables ${ours}`,
    ),
    hostsBlock: sh`[ ! -e /etc/hosts ] || sed -n '/^# BEGIN tsplay$/,/^# END tsplay$/p' /etc/hosts`,
    ...ifAny('moreSysctls', keys, sysctls(sh`${keys}`)),
    ...ifAny('hostsLines', hostNames, sh`grep -sFw ${hostNames.flatMap((name) => ['-e', name])} /etc/hosts; :`),
    ...ifAny(
      'modules',
      modules,
      sh`for name in ${modules}; do todo=$(modprobe --dry-run --verbose "$name" 2>/dev/null) && [ "\${todo#*insmod}" = "$todo" ] || echo "$name"; done`,
    ),
    ...ifAny(
      'packages',
      packages,
      sh`have=$(dpkg-query --show --showformat='\${db:Status-Status} \${Package} \${Provides}\n' 2>/dev/null | sed -n 's/^installed //p' | tr -s ', ' '\n')
for name in ${packages}; do
  bare=\${name%%[=<>:]*}
  if [ "$have" ]; then printf '%s\n' "$have" | grep -qxF -e "$bare"; else rpm --quiet --query "$bare" || rpm --quiet --query --whatprovides "$bare"; fi || echo "$name"
done`,
    ),
  };
}

const uncommented = (lines: readonly string[]): string[] =>
  lines.map((line) => line.replace(/[#;].*/, '').trim()).filter(Boolean);

function pairsIn(lines: readonly string[]): Map<string, string> {
  const pairs = lines.flatMap((line) => [/^\s*([^#;=\s]+)\s*=(.*)$/.exec(line) ?? []].filter(({ length }) => length));
  return new Map(pairs.map(([, name = '', value = '']) => [name, normal(value)]));
}

export function readOs(answer: (name: string) => Answer): OsState {
  const files = contentsIn(answer('osFiles'), "tsplay's files for the kernel");
  const inFile = (path: string): string[] => files.get(path)?.split('\n') ?? [];
  const hosts = (name: string): HostsLine[] =>
    uncommented(linesOf(answer(name), '/etc/hosts'))
      .map((line) => line.split(/\s+/))
      .map(([address = '', ...names]) => ({ address, names }));
  return {
    sysctls: pairsIn(['sysctls', 'moreSysctls'].flatMap((name) => linesOf(answer(name), "the kernel's settings"))),
    bootSysctls: pairsIn(inFile(OS_FILES.sysctls)),
    bootModules: uncommented(inFile(OS_FILES.modules)),
    missingModules: linesOf(answer('modules'), "the kernel's modules"),
    missingPackages: linesOf(answer('packages'), 'the packages'),
    hostsBlock: hosts('hostsBlock'),
    hostsLines: hosts('hostsLines'),
  };
}
