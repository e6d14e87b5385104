// biome-ignore lint/style/noRestrictedImports: The one place where the engine takes in the code of the bundled roles.
import { clusterExtension } from '../cluster/index.js';
import type { Module } from '../modules/module.js';
import type { Scope } from '../template/template.js';
import type { Layer } from '../vars/layer.js';

/** What the bundled roles bring besides their files. */
export interface Extension {
  readonly modules: readonly Module[];
  /** Defaults that each of them has below its own. */
  readonly defaults: Layer;
  /** The settings that only a run defines, as far as a host's variables give them already. */
  earlyFacts(scope: Scope): Layer;
}

/** The command line loads that code at the first call, which most playbooks of a user's own never make. */
export const extension = (): Extension => clusterExtension;
