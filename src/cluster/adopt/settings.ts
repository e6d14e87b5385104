import { CLUSTER } from '../settings/kubernetes.js';
import { group, STEERS, setting } from '../settings/setting.js';
import { flag, textThat, word } from '../settings/shape.js';

/** An inventory's name, a name from ssh_config or an address, with a user and a port as ssh takes them. */
export const HOST_FORM =
  /^(?:ssh:\/\/)?(?:([^\s/]+)@)?(?:\[([\da-fA-F:.]+)\]|([\da-fA-F.]*:[\da-fA-F.]*:[\da-fA-F:.]*|\w[\w.-]*))(?::(\d+))?$/;

const isHost = (text: string): boolean => {
  const match = HOST_FORM.exec(text);
  const port = Number(match?.[4] ?? 22);
  return match !== null && port > 0 && port < 65_536;
};

export const ADOPT = {
  adopt_host: setting({
    shape: textThat('a host, or user@host:port', isHost, 'root@192.0.2.10'),
    default: '',
    description: 'The control-plane host that `adopt.yaml` asks. See [Adopting a cluster](adopt.md).',
    effect: STEERS,
  }),
  adopt_folder: setting({ shape: word, default: '.', description: 'Where it writes the inventory.', effect: STEERS }),
  adopt_limit: setting({
    shape: word,
    default: '',
    shown: 'all',
    description: 'A pattern for the nodes to read.',
    effect: STEERS,
  }),
  adopt_jump: setting({
    shape: flag,
    default: false,
    description: 'Whether nodes that no inventory knows are reached through `adopt_host`.',
    effect: STEERS,
  }),
};

export const adoptSettings = group({ ...ADOPT, kubernetes_api_timeout: CLUSTER.kubernetes_api_timeout }, [
  ({ adopt_host }) =>
    adopt_host
      ? []
      : [{ path: ['adopt_host'], message: 'is not set', fix: 'Set it to a control-plane host.', missing: true }],
]);
