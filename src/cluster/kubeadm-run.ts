// Has a control-plane host's kubeadm make files in a temporary folder, and reads them. Nothing that runs is touched.
import { basename } from 'node:path';
import type { Dict, Value } from '../document/value.js';
import { lines, type Script, sh } from '../transport/script.js';
import { splitEndpoint } from './addresses.js';
import { HOST_PATHS } from './host-paths.js';
import { type Answer, causeOf, contents, contentsIn } from './observe/answers.js';
import { mappingIn } from './observe/documents.js';

/** Stands for the temporary folder in a configuration. */
export const SCRATCH = '@tsplay-scratch@';

export interface Setup {
  readonly configuration: Dict;
  readonly node: string;
  /** This host's API server, as host:port. */
  readonly advertised: string;
  readonly patches?: ReadonlyMap<string, Value>;
}

/** Runs `script` with the configuration in "$dir/config", and takes the folder away again. */
export function withConfig({ configuration, node, advertised, patches = new Map() }: Setup, script: Script): Script {
  const { host, port } = splitEndpoint(advertised);
  const init = {
    apiVersion: configuration.apiVersion,
    kind: 'InitConfiguration',
    localAPIEndpoint: { advertiseAddress: host, bindPort: port },
    nodeRegistration: { name: node, criSocket: `unix://${HOST_PATHS.containerd_socket}` },
    ...(patches.size > 0 && { patches: { directory: `${SCRATCH}/patches` } }),
  };
  const text = [init, configuration].map((each) => JSON.stringify(each)).join('\n---\n');
  return lines(
    sh`(dir=$(mktemp -d) || exit`,
    sh`trap 'rm -rf "$dir"' EXIT`,
    sh`mkdir "$dir/patches" "$dir/out" && printf '%s\n' ${text} | sed "s|"${SCRATCH}"|$dir|g" >"$dir/config" || exit`,
    ...[...patches].map(([file, patch]) => sh`printf '%s\n' ${JSON.stringify(patch)} >"$dir/patches/"${file} || exit`),
    script,
    sh`)`,
  );
}

export type Phase = 'control-plane all' | 'etcd local';

/** Prints the manifests that these phases of "kubeadm init" would write. */
export function dryRun(kubeadm: string, setup: Setup, phases: readonly Phase[]): Script {
  const run = (phase: Phase): Script =>
    sh`KUBEADM_INIT_DRYRUN_DIR="$dir/out" ${kubeadm} init phase ${phase.split(' ')} --dry-run --config "$dir/config" >/dev/null || exit`;
  return withConfig(setup, lines(...phases.map(run), contents(sh`"$dir"/out/*.yaml "$dir"/out/*/*.yaml`)));
}

/** Manifests by their component. */
export type Manifests = ReadonlyMap<string, Dict>;

export function manifestsIn(answer: Answer): Manifests {
  const files = [...contentsIn(answer, "the control plane's manifests")];
  return new Map(files.map(([path, text]) => [basename(path, '.yaml'), mappingIn(text, path)]));
}

/** kubeadm follows its error with a hint, and puts log lines among them. */
export const kubeadmFailure = (answer: Answer): string =>
  answer.err.match(/^(?![IW]\d{4} |To see ).+/gm)?.at(-1) ?? causeOf(answer);
