// Why containerd cannot be brought to the declared state without a loss.
import type { Imported } from '../containerd/imports.js';
import { isSecretKey, overrider, runningValue, runs, satisfies, withoutEffect } from '../containerd/judge.js';
import { keyText, tomlIn } from '../containerd/toml.js';
import type { Wish } from '../containerd/wishes.js';
import { CONTAINERD_CONFIG } from '../host-paths.js';
import type { Containerd, Program } from '../observe/containerd.js';
import { valueAt } from '../observe/documents.js';
import { isBefore } from '../version.js';
import { type Difference, type Refusal, refuseIf, type Situation } from './model.js';

/** What cannot be read on a member is not guessed: a wrong guess would strand its pods. */
export function unknownOnMember(
  { declared: { settings } }: Situation,
  found: Containerd,
  sharesConfig: boolean,
): Refusal[] {
  const { program, runc, configFailure, configPath } = found;
  const broken = (found: Program, name: 'containerd' | 'runc'): Refusal[] =>
    refuseIf(
      found?.failure && !settings[`${name}_version`],
      `${found?.path} does not run (${found?.failure}): repair it, or set ${name}_version to replace it`,
    );
  const table = tomlIn(found.texts.get(configPath) ?? '');
  const fault = typeof table === 'string' ? table : !program?.failure && configFailure;
  return [
    ...broken(program, 'containerd'),
    ...broken(runc, 'runc'),
    ...refuseIf(
      sharesConfig && fault,
      `${configPath} cannot be read (${fault}), so its settings cannot be kept: repair it, or name it in containerd_discard to have it replaced`,
    ),
    ...refuseIf(
      !(sharesConfig && fault) && configFailure && !found.settings.root && !settings.containerd_root,
      `containerd cannot read its config (${configFailure}), so where it keeps its data is unknown: repair ${configPath}, or set containerd_root to have it replaced`,
    ),
    ...refuseIf(
      found.unit?.ours && configPath !== CONTAINERD_CONFIG,
      `a drop-in makes containerd read ${configPath} in place of ${CONTAINERD_CONFIG}: see "systemctl cat containerd"`,
    ),
  ];
}

/** Declared keys that would not run even if they were written. */
export function futileWishes(
  wishes: readonly Wish[],
  imports: readonly Imported[],
  found: Containerd,
  version: string,
): { refusals: Refusal[]; differences: Difference[] } {
  const is1x = isBefore(version, '2.0');
  const isSettled = found.dump !== null && !found.outdated && version === found.program?.version;
  const futile = wishes.flatMap((wish) => {
    const file = overrider(wish, imports, found, is1x);
    if (file) {
      const how =
        valueAt(file.table, ...wish.key) === undefined
          ? 'under containerd 1.x replaces the whole table of'
          : 'overrides';
      const wayOut = 'set the key there as declared, or name the file in containerd_discard to stop importing it';
      return [
        {
          wish,
          message: `${file.path} is imported, and ${how} ${keyText(wish.key)}, which ${wish.setting} declares: ${wayOut}`,
        },
      ];
    }
    const isWritten = satisfies(valueAt(found.config, ...wish.key), wish);
    return isSettled && isWritten && !runs(wish, found) ? [{ wish, message: withoutEffect(wish, found) }] : [];
  });
  return {
    refusals: futile.map(({ message }) => ({ message })),
    differences: futile
      .filter(({ wish }) => !wish.kept && !isSecretKey(wish.key))
      .map(({ wish: { setting, key, value } }) => ({
        setting,
        key: keyText(key),
        of: 'node',
        declared: value,
        running: runningValue(found, key) ?? null,
      })),
  };
}
