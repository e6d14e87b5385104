// The certificates that a host holds and serves. Asking needs no API server, and no key leaves the host.
import type { X509Certificate } from 'node:crypto';
import { type Script, sh } from '../../../transport/script.js';
import { certificatesIn } from '../../certificates.js';
import type { Distribution } from '../../distributions.js';
import { ETCD_MANIFEST } from '../../host-paths.js';
import { type Answers, linesOf, parsed, textOf } from '../../observe/answers.js';
import { flagsIn } from '../../observe/kubelet.js';
import type { Component, ComponentProcess } from '../../observe/running.js';

/** Times are in seconds, by the host's clock. */
export interface Held {
  readonly now: number;
  /** kubeadm's certificatesDir. Empty on a worker, and under k3s and k8e. */
  readonly folder: string;
  /** The API server's client certificate for etcd, and whether it is where the role `etcd` puts one. */
  readonly etcdClient: { readonly path: string; readonly ours: boolean };
  /** The files that the kubelet's kubeconfig names. None if it holds its certificate itself. */
  readonly kubeletFiles: readonly string[];
  readonly certificates: ReadonlyMap<string, X509Certificate>;
  /** When each of the control plane's files was written. The keys of the CAs are among them. */
  readonly written: ReadonlyMap<string, number>;
  readonly processes: ReadonlyMap<Component, HoldingProcess>;
}

export interface HoldingProcess {
  readonly started: number;
  /** The file that it is told to serve, and the end of the certificate that it does serve. Null if it does not say. */
  readonly serves: { readonly path: string; readonly until: number } | null;
}

export interface Layout {
  /** Empty if no cluster can say. The API server's manifest then does. */
  readonly folder: string;
  readonly apiPort: number;
  /** Where the role `etcd` would put this host's client certificate. Empty if the cluster does not use that role. */
  readonly etcdClient: string;
}

const SERVING_FLAGS = { 'kube-apiserver': 'tls-cert-file', etcd: 'cert-file' } as const;
const PEM_ONLY = sh`sed -n '/-----BEGIN CERTIFICATE/,/-----END CERTIFICATE/p'`;
/** The unit of a start time in /proc, on every architecture that Kubernetes runs on. */
const TICKS = 100;

/** `files` may hold globs. A key beside a certificate is left out. */
const certificatesOf = (files: Script): Script => sh`for path in ${files}; do
  [ -f "$path" ] || continue
  printf 'file %s\n' "$path"
  case $path in
    *.conf) sed -n 's/^ *client-certificate-data: *//p' "$path" | head -n 1 | base64 -d | ${PEM_ONLY} ;;
    *) ${PEM_ONLY} "$path" ;;
  esac
  echo
done`;

const servedAt = (url: string, login: Script = sh``): Script =>
  sh`curl -q --silent --verbose --insecure --noproxy '*' --max-time 10 --output /dev/null ${login} ${url} 2>&1 | sed -n 's/^\* *expire date: *//p'`;

/** A worker starts two programs for these. */
export function heldQuestions(distribution: Distribution, layout: Layout): Record<string, Script> {
  const { steps, data_dir, config_dir, kubelet_kubeconfig, control_plane_state: manifest } = distribution;
  if (steps === 'k3s')
    return {
      heldLayout: sh`printf 'folder \netcd \nours \n'`,
      held: certificatesOf(sh`${data_dir}/agent/*.crt ${data_dir}/server/tls/*.crt ${data_dir}/server/tls/etcd/*.crt`),
    };
  const onControlPlane = (script: Script): Script => sh`[ -z "$pki" ] || { ${script}; }; :`;
  const files = sh`"$pki"/*.crt "$pki"/etcd/*.crt ${config_dir}/*.conf "$etcd_client"`;
  const etcdLogin = sh`--cert "$pki/etcd/healthcheck-client.crt" --key "$pki/etcd/healthcheck-client.key"`;
  return {
    heldLayout: sh`pki= etcd_client=
if [ -e ${config_dir}/scheduler.conf ] || [ -e ${manifest} ]; then
  pki=${layout.folder}
  [ "$pki" ] || pki=$(sed -n 's|^ *- --proxy-client-cert-file=\(.*\)/.*|\1|p' ${manifest} 2>/dev/null)
  [ "$pki" ] || pki=${config_dir}/pki
  etcd_client=$(sed -n 's/^ *- --etcd-certfile=//p' ${manifest} 2>/dev/null)
fi
printf 'folder %s\netcd %s\nours %s\n' "$pki" "$etcd_client" ${layout.etcdClient}`,
    heldNamed: sh`named=$(sed -n -E 's/^ *client-(certificate|key): *//p' ${kubelet_kubeconfig} 2>/dev/null); printf '%s\n' "$named"`,
    held: sh`named=\${named%%[[:space:]]*}; [ "$named" ] || named=${kubelet_kubeconfig}
set -- "$named"; [ -z "$pki" ] || set -- "$@" ${files}
${certificatesOf(sh`"$@"`)}`,
    heldWritten: onControlPlane(sh`stat -L -c '%Y %n' ${files} "$pki"/*ca.key "$pki/etcd/ca.key" 2>/dev/null`),
    heldStarts: onControlPlane(
      sh`grep -hsE '^(btime |[0-9]+ \((etcd|kube-(apiserver|controller|scheduler))\) )' /proc/stat /proc/[0-9]*/stat`,
    ),
    'served kube-apiserver': onControlPlane(servedAt(`https://127.0.0.1:${layout.apiPort}/livez`)),
    'served etcd': onControlPlane(
      sh`[ ! -e ${ETCD_MANIFEST} ] || ${servedAt('https://127.0.0.1:2379/version', etcdLogin)}`,
    ),
  };
}

/** Null if the questions were not put. */
export function readHeld(
  answers: Partial<Answers<string>>,
  running: ReadonlyMap<Component, Pick<ComponentProcess, 'pid' | 'words'>>,
  now: number,
): Held | null {
  const { heldLayout, held } = answers;
  if (!heldLayout?.out || !held) return null;
  const what = 'the certificates';
  const lines = (name: string): string[] => linesOf(answers[name] ?? { rc: 0, out: '', err: '' }, what);
  const [folder = '', etcd = '', ours] = parsed(what, 'the list that was asked for', () =>
    /^folder (.*)\netcd (.*)\nours (.*)\n$/.exec(heldLayout.out)?.slice(1),
  );
  const files = [...textOf(held, what).matchAll(/^file (.+)\n((?:(?!file \/).*\n)*)/gm)];
  const starts = lines('heldStarts').map((line) => line.split(' '));
  const boot = Number(starts.find(([first]) => first === 'btime')?.[1]);
  const holding = (name: Component, { pid, words }: Pick<ComponentProcess, 'pid' | 'words'>): HoldingProcess[] => {
    const ticks = starts.find(([first]) => first === String(pid))?.[21];
    const path = (name === 'etcd' || name === 'kube-apiserver') && flagsIn(words)[SERVING_FLAGS[name]];
    const [date] = lines(`served ${name}`);
    const until = (text: string): number =>
      parsed(`the certificate that ${name} serves`, 'dated', () => Date.parse(text) / 1000 || undefined);
    const serves = path && date ? { path, until: until(date) } : null;
    return ticks ? [{ started: boot + Number(ticks) / TICKS, serves }] : [];
  };
  return {
    now,
    folder: folder.replace(/(?<=.)\/+$/, ''),
    etcdClient: { path: etcd, ours: etcd !== '' && etcd === ours },
    kubeletFiles: [...new Set(lines('heldNamed'))],
    certificates: new Map(
      files
        .filter(([, path = '', pem = '']) => pem.trim() !== '' || !path.endsWith('.conf'))
        .map(([, path = '', pem = '']) => [
          path.replace(/\/{2,}/g, '/'),
          parsed(path, 'a certificate', () => certificatesIn(pem))[0],
        ]),
    ),
    written: new Map(
      lines('heldWritten').map((line) => [
        line.replace(/^\d+ /, '').replace(/\/{2,}/g, '/'),
        Number.parseInt(line, 10),
      ]),
    ),
    processes: new Map(
      [...running].flatMap(([name, process]) => holding(name, process).map((each) => [name, each] as const)),
    ),
  };
}
