// What an upgrade keeps, and what it cannot, goes by names such as "kubelet.config.maxPods".

/** Something that the upgrade cannot keep. Naming it in `upgrade_discard` lets the upgrade go on. */
export interface Loss {
  readonly name: string;
  readonly why: string;
}

export type Discards = (name: string) => boolean;

export function discarding(names: readonly string[]): Discards {
  return (name) => names.some((each) => name === each || name.startsWith(`${each}.`));
}
