// The endpoint that a cluster has, or is to be created with.
import type { Dict } from '../../../document/value.js';
import { joinEndpoint } from '../../addresses.js';
import { textAt } from '../../observe/documents.js';
import { declaredConfiguration } from '../../plan/kubeadm.js';
import { merged } from '../../plan/merge.js';
import { type Refusal, refuseIf, type Situation } from '../../plan/model.js';
import { keyed, unkeyed } from '../../reconfigure/keyed.js';
import { at } from '../../reconfigure/tree.js';
import { OWN_ENDPOINT } from './address.js';

const SHARING = 'permit-port-sharing';

/** Empty under k3s and k8e, and for a cluster of kubeadm's that has none. */
export function endpointOf({ declared, cluster, distribution, run }: Situation): string {
  if (distribution.steps !== 'kubeadm') return '';
  if (cluster) return textAt(cluster.configuration, 'controlPlaneEndpoint');
  const { settings, controlPlaneHosts } = declared;
  const given = textAt(declaredConfiguration(settings), 'controlPlaneEndpoint');
  if (given) return given;
  if (settings.api_relay) return OWN_ENDPOINT;
  const [founder] = run.planes;
  return founder && controlPlaneHosts.length === 1 ? joinEndpoint(founder.membership.address, 6443) : '';
}

export const hasOwnEndpoint = (situation: Situation): boolean => endpointOf(situation) === OWN_ENDPOINT;

/** Keyed: what the API servers run with once the inventory is applied. */
export function configurationOf({ declared, cluster }: Situation): Dict {
  return merged(keyed(cluster?.configuration ?? {}), keyed(declaredConfiguration(declared.settings)));
}

/** Whether an API server on this host takes the relay's port too. */
export function listensEverywhere(situation: Situation): boolean {
  const bound = at(configurationOf(situation), ['apiServer', 'extraArgs', 'bind-address']) ?? '::';
  return situation.declared.isControlPlane && ['0.0.0.0', '::'].includes(String(bound));
}

/** The settings as kubeadm is to see them: with an endpoint, and with an API server that shares its port with the relay. */
export function withEndpoint(situation: Situation): Situation {
  const { declared, cluster, membership } = situation;
  if (membership.member || !declared.isControlPlane) return situation;
  const { settings } = declared;
  const endpoint = endpointOf(situation);
  const ignored = settings.kubeadm_ignore_preflight_errors;
  const sharing = { apiServer: { extraArgs: { [SHARING]: 'true' } } };
  const forRelay = endpoint === OWN_ENDPOINT && {
    kubeadm_cluster_configuration: unkeyed(merged(sharing, keyed(settings.kubeadm_cluster_configuration))),
    kubeadm_ignore_preflight_errors: ignored.includes('all') ? ignored : [...ignored, 'Port-6443'],
  };
  const given = { ...settings, ...(!cluster && { control_plane_endpoint: endpoint }), ...forRelay };
  return { ...situation, declared: { ...declared, settings: given } };
}

/** With either, an API server could not start beside the relay. */
export function sharingRefusals(situation: Situation): Refusal[] {
  if (!situation.declared.isControlPlane || !hasOwnEndpoint(situation)) return [];
  const configuration = configurationOf(situation);
  const shares = at(configuration, ['apiServer', 'extraArgs', SHARING]) ?? (situation.cluster ? 'false' : 'true');
  const why = `the API server shares its port with the relay at ${OWN_ENDPOINT}`;
  return [
    ...refuseIf(
      shares !== 'true',
      `${why}, and needs --${SHARING}=true for that: declare it so in kubeadm_cluster_configuration`,
    ),
    ...refuseIf(
      at(configuration, ['featureGates', 'RootlessControlPlane']),
      `${why}, which only root may do: take RootlessControlPlane out, or create the cluster with control_plane_endpoint`,
    ),
  ];
}
