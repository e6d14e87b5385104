// The files that a host's turn may change, read just before it. After a cut, the copies for the rollback stand for them.
import { sh } from '../../transport/script.js';
import { API_FILES, HOST_PATHS } from '../host-paths.js';
import { type Asker, ask, contents, contentsIn, parsed, textOf } from '../observe/answers.js';
import { readSavedPaths, SAVED_PATHS } from '../observe/host.js';
import { CERTIFICATES, COMPONENTS, manifestOf } from '../observe/running.js';
import { flagsOf, readUnit, type Unit } from './environment.js';

export interface Found {
  /** By path: as they are now, and as they were when the host was last known to be healthy. */
  readonly current: ReadonlyMap<string, string>;
  readonly before: ReadonlyMap<string, string>;
  /** What a run that was cut off had set out to change. */
  readonly saved: readonly string[];
  readonly unit: Unit;
  /** The kubelet's. Empty if it has none. */
  readonly configPath: string;
}

const COPIES = `${HOST_PATHS.apply_rollback}/files`;

export async function askFound(host: Asker, certificatesDir: string): Promise<Found> {
  const certificates = Object.values(CERTIFICATES).map(({ file }) => `${certificatesDir}/${file}.crt`);
  const fixed = [HOST_PATHS.applied, SAVED_PATHS, ...COMPONENTS.map(manifestOf), ...certificates];
  const answers = await ask(host, {
    unit: sh`systemctl show kubelet --property ExecStart,Environment,EnvironmentFiles`,
    files: contents(sh`${fixed} ${HOST_PATHS.kubeadm_patches}/*.json ${API_FILES}/*`),
  });
  const unit = readUnit(textOf(answers.unit, "the kubelet's unit"));
  const current = contentsIn(answers.files, "the node's files");
  const saved = readSavedPaths(current.get(SAVED_PATHS));
  const before = new Map<string, string>();
  const read = async (paths: readonly string[]): Promise<void> => {
    const { files } = await ask(host, { files: contents(sh`${paths}`) });
    for (const [path, text] of contentsIn(files, "the node's files")) current.set(path, text);
    for (const path of [...current.keys(), ...saved]) {
      const text = current.get(saved.includes(path) ? COPIES + path : path);
      if (text !== undefined) before.set(path, text);
    }
  };
  await read([...unit.files, ...saved, ...saved.map((path) => COPIES + path)]);
  const configPath = flagsOf(unit, before).config ?? '';
  if (configPath)
    await read([parsed("the kubelet's --config", 'an absolute path', () => /^\/.*/.exec(configPath)?.[0])]);
  return { current, before, saved, unit, configPath };
}
