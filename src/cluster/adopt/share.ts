// What goes to a group's variables, and what stays with a host.
import { isDeepStrictEqual } from 'node:util';
import { type Dict, isDict, own, type Value } from '../../document/value.js';
import { isEmpty } from '../plan/merge.js';
import { hostNameOf } from './reach.js';

/** Settings whose entries each stand by themselves, so that nodes can share some of them. */
export const COLLECTIONS: readonly string[] = [
  ...['registries', 'container_runtimes', 'kubelet_extra_args', 'node_labels', 'node_taints', 'node_no_proxy'],
  ...['k3s_server_config', 'k3s_agent_config'],
];

/** One node is no evidence that the next should have these. */
const PERSONAL = ['node_labels', 'node_taints'];

function common(name: string, [first, ...others]: readonly (Value | undefined)[]): Value | undefined {
  if (others.length === 0 && PERSONAL.includes(name)) return undefined;
  if (others.every((other) => isDeepStrictEqual(other, first))) return first;
  if (!COLLECTIONS.includes(name)) return undefined;
  const has = (list: Value | undefined, item: Value): boolean =>
    Array.isArray(list) && list.some((each) => isDeepStrictEqual(each, item));
  const part = isDict(first)
    ? Object.fromEntries(
        Object.entries(first).filter(([key, value]) =>
          others.every((other) => isDict(other) && isDeepStrictEqual(own(other, key), value)),
        ),
      )
    : [first ?? []].flat().filter((item) => others.every((other) => has(other, item)));
  return isEmpty(part) ? undefined : part;
}

/** What all of these have. */
export function sharedBy(hosts: readonly Dict[]): Dict {
  return Object.fromEntries(
    Object.keys(hosts[0] ?? {}).flatMap((name) => {
      const value = common(
        name,
        hosts.map((host) => host[name]),
      );
      return value === undefined ? [] : [[name, value]];
    }),
  );
}

/** The variables that must be written above `inherited` for the result to be `wanted`. */
export function beyond(wanted: Dict, inherited: Dict): Dict {
  return Object.fromEntries(
    Object.entries(wanted).filter(([name, value]) =>
      name in inherited ? !isDeepStrictEqual(value, inherited[name]) : value === false || !isEmpty(value),
    ),
  );
}

/** The first host is often reached in a way of its own, by a name from ssh_config, so it has a say only if it is alone. */
export function sharedLogin([first = {}, ...others]: readonly Dict[]): Dict {
  const { ansible_host, ansible_port, ...rest } = sharedBy(others.length > 0 ? others : [first]);
  if (rest.ansible_connection === 'local') return {};
  // One node's port may be a forwarded one.
  const isUsual = ansible_port !== undefined && (others.length > 1 || ansible_port === first.ansible_port);
  return { ...rest, ...(isUsual && { ansible_port }) };
}

/** Null takes back what the others share. A node that was never dialled has no login, and gets theirs. */
export function ownLogin(
  { ansible_host = '', ...login }: Dict,
  shared: Dict,
  { name }: { readonly name: string },
): Dict {
  const without = ansible_host ? Object.keys(shared).filter((each) => !(each in login)) : [];
  return {
    ansible_host: ansible_host === hostNameOf(name) ? '' : ansible_host,
    ...login,
    ...Object.fromEntries(without.map((each) => [each, null])),
  };
}
