// How apt and dnf are asked what they would update, and told to do it.
import { type Script, sh } from '../../../transport/script.js';
import { type Answer, causeOf, linesOf, parsed, Unreadable } from '../../observe/answers.js';

export interface Package {
  readonly name: string;
  readonly version: string;
}

export interface Installed extends Package {
  /** In seconds, by the host's clock. */
  readonly installedAt: number;
}

export interface Manager {
  readonly name: 'apt' | 'dnf';
  /** Prints a line for each package: "installed", its name, its version and the time. */
  readonly list: Script;
  /** Prints what owns the file "$path", and nothing if no package does. */
  readonly owner: Script;
  ownersIn(text: string): string[];
  /** Installs what is on offer, without moving `held` and without removing a package. */
  update(held: readonly Package[], how: { readonly rehearse: true } | { readonly lockSeconds: number }): Script;
  /** The same with no such limits, as a rehearsal. */
  readonly offers: Script;
  updatesIn(rehearsal: Answer): Package[];
}

const WHAT = 'the updates';

/** Pins last for one command, so a run that is killed leaves no package on hold. The first pin of a version wins. */
function pinned(held: readonly Package[], command: Script): Script {
  const pin = (name: string, version: string, priority: number): string =>
    `Package: ${name}\nPin: version ${version}\nPin-Priority: ${priority}\n\n`;
  const pins = held.map(({ name, version }) => pin(name, version, 1001) + pin(name, '*', -1));
  return sh`(pins=$(mktemp) || exit
trap 'rm -f "$pins"' EXIT
eval "$(apt-config shell own Dir::Etc::Preferences/f)"
{ printf %s ${pins.join('')} && { [ ! -f "$own" ] || cat "$own"; }; } >"$pins" || exit
${command} "-oDir::Etc::Preferences=$pins")`;
}

const APT_GET = sh`apt-get --quiet --yes --fix-broken`;
const UPGRADE = sh`${APT_GET} upgrade --with-new-pkgs --no-remove`;
/** needrestart would restart containerd and the kubelet behind the node's back. */
const UNATTENDED = sh`DEBIAN_FRONTEND=noninteractive APT_LISTCHANGES_FRONTEND=none NEEDRESTART_MODE=l`;
export const KEEP_CONFIG = ['force-confdef', 'force-confold'];

const apt: Manager = {
  name: 'apt',
  list: sh`dpkg-query --show --showformat=${'${db:Status-Status} ${Package} ${Version} ${db-fsys:Last-Modified}\\n'}`,
  // dpkg knows a file of /usr/bin as one of /bin if its package has it so.
  owner: sh`dpkg-query --search "$path" "\${path#/usr}" 2>/dev/null`,
  ownersIn: (text) =>
    [...text.matchAll(/^(?!(?:local )?diversion )(.+?): \//gm)].flatMap(([, names = '']) =>
      names.split(', ').map((name) => name.replace(/:.*/, '')),
    ),
  update: (held, how) =>
    pinned(
      held,
      'rehearse' in how
        ? sh`${UPGRADE} --simulate`
        : sh`${UNATTENDED} ${UPGRADE} ${`-oDPkg::Lock::Timeout=${how.lockSeconds}`} ${KEEP_CONFIG.map((option) => `-oDPkg::Options::=--${option}`)}`,
    ),
  offers: sh`${APT_GET} dist-upgrade --simulate`,
  updatesIn(answer) {
    if (answer.rc !== 0) throw new Unreadable(WHAT, causeOf(answer));
    const text = parsed(WHAT, 'what apt-get prints', () =>
      /^\d+ upgraded, /m.test(answer.out) ? answer.out : undefined,
    );
    // One that is only configured was unpacked by a run that was cut off.
    const steps = text.matchAll(/^(?:Inst|Conf) ([^\s:]+)\S*(?: \[\S+\])? \((\S+)/gm);
    const versions = new Map([...steps].map(([, name = '', version = '']) => [name, version]));
    return [...versions].map(([name, version]) => ({ name, version }));
  },
};

const DNF = sh`dnf upgrade --setopt=best=0 --setopt=clean_requirements_on_remove=0`;

const dnf: Manager = {
  name: 'dnf',
  list: sh`rpm --query --all --queryformat=${'installed %{NAME} %{EVR} %{INSTALLTIME}\\n'}`,
  owner: sh`rpm --query --file --queryformat=${'owner %{NAME}\\n'} "$path" 2>/dev/null`,
  ownersIn: (text) => [...text.matchAll(/^owner (\S+)$/gm)].map(([, name = '']) => name),
  update: (held, how) =>
    sh`${DNF} ${held.map(({ name }) => `--exclude=${name}`)} ${'rehearse' in how ? '--assumeno' : '--assumeyes'}`,
  offers: sh`${DNF} --assumeno`,
  updatesIn(answer) {
    // It fails when it is told "no", and succeeds only if it had nothing to ask.
    if (answer.rc === 0)
      return parsed(WHAT, 'what dnf prints', () => (/^Nothing to do/m.test(answer.out) ? [] : undefined));
    if (!/^Transaction Summary/m.test(answer.out)) throw new Unreadable(WHAT, causeOf(answer));
    const sections = answer.out.match(/^(Installing|Upgrading)\b.*:\n( .*\n)+/gm) ?? [];
    // A long name has a line to itself.
    const rows = [...sections.join('').matchAll(/^ (\S+)\s+\S+\s+(\S+)\s+\S+\s+[\d.]+ /gm)];
    const updates = rows.map(([, name = '', version = '']) => ({ name, version }));
    return parsed(WHAT, 'what dnf prints', () => (updates.length > 0 ? updates : undefined));
  },
};

/** By `ansible_os_family`. */
export const MANAGERS: Readonly<Record<string, Manager>> = { Debian: apt, RedHat: dnf };

export function installedIn(answer: Answer): Installed[] {
  const what = 'the installed packages';
  return linesOf(answer, what)
    .filter((line) => !/^(not-installed|config-files) /.test(line))
    .map((line) => {
      const [, name = '', version = '', time] = parsed(
        what,
        'a list of packages',
        () => /^\S+ (\S+) (\S*) (\d*)$/.exec(line) ?? undefined,
      );
      return { name, version, installedAt: Number(time) };
    });
}
