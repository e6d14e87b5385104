// The one host of the lab's created cluster, with the settings that it was made with.
import type { Dict } from '../../src/document/value.js';
import { createdClusterVars } from '../lab/created-cluster.js';
import { clusterOf, hostOf, planFor, type Scene, SETTINGS } from './situation.js';

export const created = clusterOf('created-cluster');

const [{ host, ca }] = SETTINGS.registries;
const MADE_WITH = {
  ...createdClusterVars,
  containerd_sandbox_image: SETTINGS.containerd_sandbox_image,
  registries: [{ host, ca }],
};

export const planCreated = (vars: Dict = {}, more: Partial<Scene> = {}) =>
  planFor({ hosts: { node1: hostOf('founder') }, cluster: created, vars: { ...MADE_WITH, ...vars }, ...more });
