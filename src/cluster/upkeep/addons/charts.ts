import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import type { Dict } from '../../../document/value.js';
import { TaskFailure } from '../../../modules/module.js';
import type { Artifact } from '../../artifact.js';
import { sha256 } from '../../digest.js';
import { mappingIn, textAt } from '../../observe/documents.js';
import { inFolder, runHere } from '../controller.js';
import { objectsIn } from './objects.js';
import type { Entry } from './settings.js';

export interface Chart {
  readonly archive: Buffer;
  /** Its name and version, as "helm list" shows them. */
  readonly title: string;
  /** Of its content, which may change under one version. Short enough for a label. */
  readonly digest: string;
  readonly values: Dict;
}

/** The chart is at fault, and not the machine. */
export class ChartFault extends TaskFailure {}

export const digestOf = (content: string | Buffer): string => sha256(content).slice(0, 32);

export function helmArtifact(settings: { helm_version: string; helm_download_url: string }, arch: string): Artifact {
  const url = `${settings.helm_download_url}/helm-v${settings.helm_version}-linux-${arch}.tar.gz`;
  return { name: 'helm', version: settings.helm_version, arch, url, checksum_url: `${url}.sha256sum` };
}

function run(program: string, words: readonly string[], input: string = ''): Promise<Buffer> {
  const env = { ...process.env, KUBECONFIG: '/dev/null' };
  const failure = (said: string): Error => new ChartFault(helmSaid(said));
  return runHere([program, ...words], { doing: 'read a chart of addons', env, input, failure });
}

export const helmSaid = (stderr: string): string =>
  stderr
    .replace(/^[\s\S]*?^Error: /m, '')
    .replace(/Use --debug flag.*/, '')
    .replace(/\s+/g, ' ')
    .trim();

const onlyFileIn = (folder: string): string => join(folder, readdirSync(folder)[0] ?? '');

/** Where a repository's chart is kept, once it has been fetched. */
export function pulledPath(root: string, { repo = '', chart = '', version = '' }: Entry): string {
  return join(
    root,
    'charts',
    encodeURIComponent(
      [repo, chart]
        .filter(Boolean)
        .join('/')
        .replace(/\/\/[^/]*@/, '//'),
    ),
    `${version}.tgz`,
  );
}

export async function pull(entry: Entry, path: string): Promise<void> {
  const { chart = '', repo, version } = entry;
  if (existsSync(path)) return;
  mkdirSync(dirname(path), { recursive: true });
  await inFolder(dirname(path), async (folder) => {
    const source = [chart, `--version=${version}`, ...(repo ? [`--repo=${repo}`] : [])];
    await run('helm', ['pull', ...source, `--destination=${folder}`]);
    renameSync(onlyFileIn(folder), path);
  });
}

export interface Capabilities {
  /** Empty if it is not known. */
  readonly version: string;
  readonly apis: readonly string[];
}

/** `source` is a folder or an archive. The objects are without hooks, and with the CRDs. */
export function loadChart(
  source: string,
  { name, namespace, values }: { name: string; namespace: string; values: Dict },
  { version, apis }: Capabilities,
): Promise<{ chart: Chart; objects: Dict[] }> {
  return inFolder(tmpdir(), async (folder) => {
    const isFolder = statSync(source).isDirectory();
    if (isFolder) await run('helm', ['package', source, `--destination=${folder}`]);
    const path = isFolder ? onlyFileIn(folder) : source;
    const flags = [`--namespace=${namespace}`, '--values=-', '--no-hooks', '--include-crds'];
    const cluster = [...(version ? [`--kube-version=${version}`] : []), ...apis.map((api) => `--api-versions=${api}`)];
    const rendered = await run('helm', ['template', name, path, ...flags, ...cluster], JSON.stringify(values));
    const about = mappingIn(String(await run('helm', ['show', 'chart', path])), 'Chart.yaml', 'failsafe');
    return {
      chart: {
        archive: readFileSync(path),
        title: `${textAt(about, 'name')}-${textAt(about, 'version')}`,
        // The archive itself holds the time of packing.
        digest: digestOf(await run('tar', ['-xzOf', path])),
        values,
      },
      objects: objectsIn(String(rendered), `the output of the chart ${name}`, namespace),
    };
  });
}
