// What a member's processes and kernel run with, beyond the container runtime.
import { basename } from 'node:path';
import type { Dict } from '../../document/value.js';
import { type Script, sh } from '../../transport/script.js';
import { canonicalAddress } from '../addresses.js';
import { certificatesIn } from '../certificates.js';
import { API_FILES, MANIFESTS } from '../host-paths.js';
import { type Answer, contents, contentsIn, existing, linesOf, parsed } from './answers.js';
import { mappingIn } from './documents.js';
import { type OsState, osQuestions, readOs, type WantedOs } from './os.js';
import { readStamps, type Stamps, stampQuestion } from './stamps.js';

/** In the order in which they depend on each other. */
export const COMPONENTS = ['etcd', 'kube-apiserver', 'kube-controller-manager', 'kube-scheduler'] as const;
export type Component = (typeof COMPONENTS)[number];

export const manifestOf = (name: Component): string => `${MANIFESTS}/${name}.yaml`;

/** The certificates that take extra names, by the key that lists those, each with kubeadm's name for it. */
export const CERTIFICATES = {
  certSANs: { file: 'apiserver', phase: 'apiserver', ca: 'ca', component: 'kube-apiserver' },
  serverCertSANs: { file: 'etcd/server', phase: 'etcd-server', ca: 'etcd/ca', component: 'etcd' },
  peerCertSANs: { file: 'etcd/peer', phase: 'etcd-peer', ca: 'etcd/ca', component: 'etcd' },
} as const;

export interface ComponentProcess {
  readonly pid: number;
  readonly words: readonly string[];
  readonly environment: Readonly<Record<string, string>>;
  readonly mounts: readonly string[];
  /** tsplay's files for the API server that were changed after this process started. */
  readonly edited: readonly string[];
}

export interface Running {
  readonly kubelet: {
    /** Its config files that were changed after it started. */
    readonly edited: readonly string[];
    /** The files of its --config-dir, in the order in which it reads them. */
    readonly dropIns: ReadonlyMap<string, Dict>;
    /** Set if it has only just been started again, after it ended by itself. */
    readonly crashing: boolean;
    readonly lastError: string;
  };
  readonly manifests: ReadonlySet<Component>;
  readonly processes: ReadonlyMap<Component, ComponentProcess>;
  /** Whether anything listens on the API server's port. */
  readonly servesApi: boolean;
  /** The names in each of CERTIFICATES that the host has. */
  readonly names: ReadonlyMap<string, readonly string[]>;
  readonly apiFiles: Stamps;
  /** The file that kube-proxy sees. It ends whenever that changes, so this is what it runs with. */
  readonly proxyConfig: Dict | null;
  /** Empty if the plugins do not say or were not asked, and null if there are none. */
  readonly cniVersion: string | null;
  /** Those of OWN_SERVICES that the host has, and that do not run. */
  readonly stoppedServices: readonly string[];
  readonly os: OsState;
}

/** What is asked only if it is declared, since it would cost every other host time. */
export interface Wanted extends WantedOs {
  /** The questions of `upkeep`. */
  readonly upkeep?: Readonly<Record<string, Script>>;
  readonly cni: boolean;
  readonly proxy: boolean;
  readonly certificatesDir: string;
  readonly apiPort: number;
}

export const OWN_SERVICES = { network: 'tsplay-pod-network', relay: 'tsplay-api-relay' } as const;

export const listensOn = (port: number): Script =>
  sh`grep -qs ${`:${port.toString(16).toUpperCase().padStart(4, '0')} [0:]* 0A `} /proc/net/tcp /proc/net/tcp6`;

/** A pod with a network of its own may run the same programs, for another cluster. */
export const PROCESSES: Script = sh`for comm in $(grep -lsxE 'etcd|kube-(apiserver|controller|scheduler)' /proc/[0-9]*/comm); do (
  cd "\${comm%/comm}" && [ ns/net -ef /proc/1/ns/net ] && grep -q kubepods cgroup || exit
  began=$(($(date +%s) - $(cut -d . -f 1 /proc/uptime) + $(cut -d ' ' -f 22 stat) / $(getconf CLK_TCK) + 2))
  printf '%s\t%s\t%s\t%s\t%s\n' "\${PWD##*/}" "$(base64 -w 0 cmdline)" "$(base64 -w 0 environ)" "$(cut -d ' ' -f 5 mountinfo | base64 -w 0)" \
    "$(find ${API_FILES} -type f -newermt "@$began" | base64 -w 0)"
) 2>/dev/null; done; :`;

/** The last line that looks like a cause. A flag that the kubelet does not know is followed by its whole manual. */
export const KUBELET_ERROR: Script = sh`journalctl --unit kubelet --lines 400 --output cat --no-pager 2>/dev/null | grep -E '"command failed"|^F[0-9]{4} |^Error: |Failed to start ContainerManager' | tail -n 1 | cut -c 1-600`;

/** They follow the questions about the kubelet and containerd, and read $words and $dump. */
export function runningQuestions(wanted: Wanted, isKubeadm: boolean): Record<string, Script> {
  const isControlPlane = sh`{ [ -e /etc/kubernetes/scheduler.conf ] || [ -e ${manifestOf('kube-apiserver')} ]; }`;
  const flag = (name: string): Script =>
    sh`$(printf '%s\n' "$words" | sed -n -e ${`s/^--${name}=//p`} -e ${`/^--${name}$/{n;p;}`} | tail -n 1)`;
  const ofKubeadm = {
    kubeletUnit: sh`state=$(TZ=UTC systemctl show kubelet --property ExecMainStartTimestamp,NRestarts) && printf '%s\n' "$state"
since=$(date -u -d "$(printf '%s\n' "$state" | sed -n 's/^ExecMainStartTimestamp=//p')" +%s) crashing=
[ -z "$words" ] || printf '%s\n' "$state" | grep -qx NRestarts=0 || {
  age=$(($(date +%s) - since)); [ $age -gt 120 ] || { [ $age -gt 15 ] && ${listensOn(10250)}; } || crashing=yes
}
echo "Crashing=$crashing"`,
    kubeletDropIns: sh`folder=${flag('config-dir')}; [ -z "$folder" ] || ${contents(sh`$(find "$folder" -name '*.conf' | sort)`)}`,
    kubeletEdited: sh`[ -z "$words" ] || for path in ${flag('config')} $folder; do find -L "$path" -newermt "@$((since + 1))" 2>/dev/null; done; :`,
    kubeletError: sh`[ ! -e /etc/kubernetes/kubelet.conf ] || { [ "$words" ] && [ -z "$crashing" ]; } || ${KUBELET_ERROR}`,
    manifests: existing(COMPONENTS.map(manifestOf)),
    components: sh`! ${isControlPlane} || { ${PROCESSES}; }`,
    servesApi: sh`! ${isControlPlane} || ${listensOn(wanted.apiPort)}`,
    serving: contents(sh`${Object.values(CERTIFICATES).map(({ file }) => `${wanted.certificatesDir}/${file}.crt`)}`),
    apiFiles: stampQuestion(sh`${API_FILES}/*`),
    // An API server ends each watch within an hour, and the pod network then pauses. That is not a stop.
    services: sh`for name in ${Object.values(OWN_SERVICES)}; do
  [ -e "/etc/systemd/system/$name.service" ] && ! systemctl is-active --quiet "$name" &&
    [ "$(systemctl show --property=SubState,Result "$name" | grep -cx -e SubState=auto-restart -e Result=success)" != 2 ] && echo "$name"
done; :`,
    ...(wanted.proxy && {
      proxy: sh`for comm in $(grep -lsx kube-proxy /proc/[0-9]*/comm); do cat "\${comm%/comm}/root/var/lib/kube-proxy/config.conf" && break; done; :`,
    }),
    ...(wanted.cni && {
      cni: sh`plugin=$(printf '%s\n' "$dump" | sed -n "s/^ *bin_dirs\? = \[\?[\"']\(\/[^\"']*\).*/\1/p" | head -n 1)
plugin=\${plugin:-/opt/cni/bin}/loopback; if [ -x "$plugin" ]; then "$plugin" </dev/null 2>&1; else echo none; fi; :`,
    }),
  };
  return { ...(isKubeadm && ofKubeadm), ...osQuestions(wanted) };
}

export function readProcesses(answer: Answer): Map<Component, ComponentProcess> {
  const what = "the control plane's processes";
  const found = linesOf(answer, what).flatMap((line) => {
    const [pid, ...encoded] = parsed(what, 'the list that was asked for', () =>
      /^(\d+)\t(\S*)\t(\S*)\t(\S*)\t(\S*)$/.exec(line)?.slice(1),
    );
    const [command = '', variables = '', mounts = '', edited = ''] = encoded.map((text) =>
      Buffer.from(text, 'base64').toString(),
    );
    const [program = '', ...words] = command.replace(/\0$/, '').split('\0');
    const name = COMPONENTS.find((each) => each === basename(program));
    const pairs = variables
      .split('\0')
      .flatMap((each) => [/^([^=]+)=(.*)$/s.exec(each)?.slice(1) ?? []].filter(({ length }) => length));
    const lines = (text: string): string[] => text.split('\n').filter(Boolean);
    const unescaped = mounts.replace(/\\([0-7]{3})/g, (_, code: string) =>
      String.fromCharCode(Number.parseInt(code, 8)),
    );
    const process = {
      pid: Number(pid),
      words,
      environment: Object.fromEntries(pairs),
      mounts: lines(unescaped),
      edited: lines(edited),
    };
    return name ? [[name, process] as const] : [];
  });
  return new Map(found);
}

export function namesIn(pem: string, what: string): string[] {
  const [{ subjectAltName = '' }] = parsed(what, 'a certificate', () => certificatesIn(pem));
  return [...subjectAltName.matchAll(/(DNS|IP Address):([^,]+)/g)].map(([, kind, name = '']) =>
    kind === 'DNS' ? name.toLowerCase() : canonicalAddress(name),
  );
}

/** The cause alone, without the time and the place in the kubelet's source. */
export const causeIn = (line: string): string =>
  (
    / err="(.*?)"?$/.exec(line.trim())?.[1]?.replaceAll('\\"', '"') ?? line.trim().replace(/^[EF]\d{4} [^\]]*\] /, '')
  ).replace(/\\[nt].*/, '');

const NOTHING: Answer = { rc: 0, out: '', err: '' };

/** A question that was not put finds nothing. */
export function readRunning(answers: Readonly<Record<string, Answer | undefined>>): Running {
  const answer = (name: string): Answer => answers[name] ?? NOTHING;
  const dropIns = [...contentsIn(answer('kubeletDropIns'), "the kubelet's drop-ins")];
  const manifests = linesOf(answer('manifests'), 'the list of static pods');
  const serving = [...contentsIn(answer('serving'), "the control plane's certificates")];
  const [proxy, cni] = [answer('proxy').out, answer('cni').out];
  return {
    kubelet: {
      edited: linesOf(answer('kubeletEdited'), "the kubelet's files"),
      dropIns: new Map(dropIns.map(([path, text]) => [path, mappingIn(text, path)])),
      crashing: /^Crashing=yes$/m.test(answer('kubeletUnit').out),
      lastError: causeIn(answer('kubeletError').out),
    },
    manifests: new Set(COMPONENTS.filter((name) => manifests.includes(manifestOf(name)))),
    processes: readProcesses(answer('components')),
    servesApi: answer('servesApi').rc === 0,
    names: new Map(
      Object.entries(CERTIFICATES).flatMap(([list, { file }]) =>
        serving
          .filter(([path]) => path.endsWith(`/${file}.crt`))
          .map(([path, pem]) => [list, namesIn(pem, path)] as const),
      ),
    ),
    apiFiles: readStamps(answer('apiFiles')),
    proxyConfig: proxy ? mappingIn(proxy, "kube-proxy's config") : null,
    cniVersion: cni.trim() === 'none' ? null : (/plugin v?(\d+\.\d+\.\d+)/.exec(cni)?.[1] ?? ''),
    stoppedServices: linesOf(answer('services'), "tsplay's services"),
    os: readOs(answer),
  };
}
