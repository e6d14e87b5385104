import type { Dict } from '../../document/value.js';
import { valueAt } from '../observe/documents.js';
import { criKeys, formatOf } from './keys.js';
import type { Assignment } from './shared.js';
import type { Wish } from './wishes.js';

const RUNC_KIND = 'io.containerd.runc.v2';

/** What `config` needs besides these wishes for its runtimes to work. A wish that sets the same key wins. */
export function runtimeDefaults(wishes: readonly Wish[], config: Dict, cgroupDriver: string): Assignment[] {
  const { runtimes } = criKeys(formatOf(config));
  const touching = wishes.filter(({ key }) => runtimes.every((name, index) => key[index] === name));
  const ofRunc = (name: string): Assignment[] => [
    { key: [...runtimes, name, 'runtime_type'], value: RUNC_KIND },
    { key: [...runtimes, name, 'options', 'SystemdCgroup'], value: cgroupDriver === 'systemd' },
  ];
  // containerd 1.x forgets its own runc once the config names any runtime.
  return touching.length > 0 && valueAt(config, ...runtimes) === undefined ? ofRunc('runc') : [];
}

/** A new runtime of runc's kind manages cgroups as the kubelet does, unless it is declared otherwise. */
export function cgroupWishes(wishes: readonly Wish[], config: Dict, cgroupDriver: string): Wish[] {
  return wishes
    .filter(
      ({ setting, key, value }) =>
        setting === 'container_runtimes' && key.at(-1) === 'runtime_type' && value === RUNC_KIND,
    )
    .filter(({ key }) => valueAt(config, ...key) === undefined)
    .map((wish) => ({
      ...wish,
      key: [...wish.key.slice(0, -1), 'options', 'SystemdCgroup'],
      value: cgroupDriver === 'systemd',
    }))
    .filter(({ key }) => !wishes.some((wish) => wish.key.join('\n') === key.join('\n')));
}
