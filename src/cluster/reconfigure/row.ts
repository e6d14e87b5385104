import type { Value } from '../../document/value.js';
import type { DifferenceEvent } from '../../modules/control/findings.js';

/** The phase of "tsplay apply" that closes it. */
export type Phase =
  | 'etcd'
  | 'certificates'
  | 'endpoint'
  | 'upgrade'
  | 'members'
  | 'shared'
  | 'proxy'
  | 'create'
  | 'join'
  | 'patch'
  | 'backup'
  | 'addons'
  | 'refused';

/** One line of the plan: a difference, and what closing it takes. */
export type Row = Omit<DifferenceEvent, 'type'> & { readonly phase: Phase };

export type Closing = Pick<Row, 'component' | 'action' | 'phase'>;

export const refused = (component: string, why: string): Closing => ({
  component,
  action: `cannot be applied: ${why}`,
  phase: 'refused',
});

export const bareRow = (host: string, key: string, running: Value, declared: Value, closing: Closing): Row => ({
  ...{ host, setting: null, key, running, declared },
  ...closing,
});
