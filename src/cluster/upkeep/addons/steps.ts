// One add-on's turn, on a control-plane host.
import { type Dict, isDict } from '../../../document/value.js';
import { scratchFolder } from '../../../modules/files/temporary.js';
import { type Host, succeeded, TaskFailure } from '../../../modules/module.js';
import { lines, type Script, sh } from '../../../transport/script.js';
import { ADDONS_MAP } from '../../host-paths.js';
import { putMap } from '../../modules/shared.js';
import { parsed } from '../../observe/answers.js';
import { textAt } from '../../observe/documents.js';
import { type Chart, helmSaid } from './charts.js';
import { applying, fed } from './compare.js';
import type { Addon } from './declared.js';
import { CRD, labelOf, objectsIn, type Ref, refOf, stubOf } from './objects.js';
import { type AddonInputs, dangerOf, endangered, type Turn } from './plan.js';
import { isSame, type Recorded, recordText } from './record.js';
import { DIGEST } from './survey.js';

export interface Tools {
  readonly host: Host;
  readonly kubectl: Script;
  readonly helm: Script;
  /** A file that only one Helm holds at a time. */
  readonly lock: string;
  /** As a flag. */
  readonly timeout: string;
  readonly inputs: AddonInputs;
}

const WORKLOADS = ['Deployment', 'DaemonSet', 'StatefulSet'];

async function applyManifest({ host, kubectl, timeout, inputs }: Tools, addon: Addon): Promise<void> {
  const { name, namespace, objects, wait } = addon;
  const run = async (script: Script, doing: string): Promise<unknown> => succeeded(await host.run(script), doing);
  const ofKinds = (...kinds: string[]): Dict[] => objects.filter(({ kind }) => kinds.includes(String(kind)));
  const first = ofKinds('Namespace', CRD);
  const apply = (some: readonly Dict[]): Promise<unknown> =>
    run(fed(some, applying(kubectl, 'manifest')), `apply ${name}`);
  await apply(first);
  await run(
    fed(ofKinds(CRD), sh`${kubectl} wait --for=condition=Established ${timeout}`),
    `define the kinds of ${name}`,
  );
  if (!inputs.namespaces.includes(namespace))
    await run(
      sh`${kubectl} get namespace ${namespace} >/dev/null 2>&1 || ${kubectl} create namespace ${namespace}`,
      `create the namespace ${namespace}`,
    );
  await apply(objects.filter((object) => !first.includes(object)));
  // Nothing rolls out by itself under OnDelete.
  const rolling = ofKinds(...WORKLOADS).filter(
    (object) =>
      wait && object.apiVersion === 'apps/v1' && textAt(object, 'spec', 'updateStrategy', 'type') !== 'OnDelete',
  );
  for (const ref of rolling.map(refOf))
    await run(
      sh`${kubectl} rollout status ${`--namespace=${ref.namespace}`} ${`${ref.kind}/${ref.name}`} ${timeout} >/dev/null`,
      `roll out the ${labelOf(ref, inputs.kinds)}`,
    );
}

async function prune({ host, kubectl, timeout, inputs }: Tools, refs: readonly Ref[]): Promise<void> {
  // One at a time, so that an object is gone before the controller that must finalize it.
  for (const ref of refs) {
    const deleting = fed([stubOf(ref, inputs.kinds)], sh`${kubectl} delete --ignore-not-found ${timeout}`);
    succeeded(await host.run(deleting), `delete the ${labelOf(ref, inputs.kinds)}`);
  }
}

/** Helm goes on if the connection is lost, and the next run waits for it. */
async function helmRun({ host, lock }: Tools, script: Script, doing: string, stdin?: Buffer): Promise<string> {
  const whole = lines(
    scratchFolder(),
    sh`cat >"$t/chart.tgz" && exec 9>${lock} && flock 9 || exit`,
    sh`trap '' HUP PIPE; export HELM_CACHE_HOME="$t" HELM_CONFIG_HOME="$t" HELM_DATA_HOME="$t" KUBECACHEDIR="$t"`,
    script,
  );
  const { rc, stdout, stderr } = await host.run(whole, { stdin: stdin ?? Buffer.alloc(0) });
  if (rc !== 0) throw new TaskFailure(`could not ${doing}: ${helmSaid(stderr.toString()) || `exit status ${rc}`}`);
  return stdout.toString();
}

async function installChart(tools: Tools, addon: Addon, chart: Chart): Promise<void> {
  const { helm, kubectl, timeout, inputs } = tools;
  const { name, namespace, wait } = addon;
  const flags = [
    ...['--install', `--namespace=${namespace}`, '--create-namespace', '--values=-', '--reset-values'],
    ...['--server-side=true', '--force-conflicts', `--labels=${DIGEST}=${chart.digest}`, timeout],
  ];
  // With the lock held, a revision that is still pending is one whose Helm has died. It would block every upgrade.
  const pending = `--selector=owner=helm,name=${name},status in (pending-install,pending-upgrade,pending-rollback)`;
  const upgrade = (...more: string[]): Script =>
    sh`${kubectl} delete secrets ${`--namespace=${namespace}`} ${pending} >/dev/null &&
printf '%s\n' ${JSON.stringify(chart.values)} | ${helm} upgrade ${name} "$t/chart.tgz" ${flags} ${more}`;
  // A template that looks into the cluster may leave out what the controller's rendering had.
  if (endangered(inputs, addon, []).length > 0) {
    const said = await helmRun(tools, upgrade('--dry-run=server', '--output=json'), `try ${name}`, chart.archive);
    const manifest = parsed("Helm's dry run", 'a release', () => {
      const release: unknown = JSON.parse(said);
      return isDict(release) ? textAt(release, 'manifest') : undefined;
    });
    const [lost] = endangered(inputs, addon, objectsIn(manifest, `the output of the chart ${name}`, namespace));
    if (lost) throw new TaskFailure(`${name} no longer has the ${labelOf(lost, inputs.kinds)}, and ${dangerOf(lost)}`);
  }
  await helmRun(tools, sh`${upgrade(...(wait ? ['--wait'] : []))} >/dev/null`, `install ${name}`, chart.archive);
}

async function uninstallChart(tools: Tools, { name, namespace }: Recorded): Promise<void> {
  const flags = [`--namespace=${namespace}`, '--ignore-not-found', '--wait', tools.timeout];
  await helmRun(tools, sh`${tools.helm} uninstall ${name} ${flags}`, `uninstall ${name}`);
}

/** Returns the record as it is afterwards. It covers all that tsplay has made, wherever a run is cut off. */
export async function takeTurn(tools: Tools, turn: Turn, record: readonly Recorded[]): Promise<Recorded[]> {
  const { addon, during, after, deletes } = turn;
  const index = record.findIndex((each) => isSame(each, during));
  const note = async (entry: Recorded | null): Promise<Recorded[]> => {
    const next = record.toSpliced(index < 0 ? record.length : index, 1, ...(entry ? [entry] : []));
    const metadata = { name: ADDONS_MAP, namespace: 'kube-system' };
    await putMap(tools.host, tools.kubectl, 'tsplay', metadata, { addons: recordText(next) });
    return next;
  };
  await note(during);
  if (addon?.chart) await installChart(tools, addon, addon.chart);
  else if (addon) await applyManifest(tools, addon);
  else if (during.kind === 'chart') await uninstallChart(tools, during);
  await prune(tools, deletes);
  return note(after);
}
