// Where k3s and k8e read registries.yaml otherwise than containerd reads its own files.
import type { DistributionName } from '../distributions.js';
import { DOCKER_HUB, type Registry } from '../settings/registries.js';
import { isBefore } from '../version.js';

/** containerd adds /v2 to a mirror's path. k3s takes any path for the API's own. */
export function k3sMirrorUrl(url: string): string {
  const path = url.replace(/^\w+:\/\/[^/]*/, '');
  return /^\/?$|\/v2(\/|$)/.test(path) ? url : `${url.replace(/\/$/, '')}/v2`;
}

function knowsHubByName(name: DistributionName, version: string): boolean {
  return name === 'k3s' && !isBefore(version, isBefore(version, '1.33') ? '1.32.7' : '1.33.3');
}

/** k8e and the older k3s look for Docker Hub's login only under its server's name. */
export function withHubLogin(registries: readonly Registry[], name: DistributionName, version: string): Registry[] {
  const hub = registries.find(({ host, username }) => host === DOCKER_HUB.name && username);
  if (!hub || knowsHubByName(name, version)) return [...registries];
  const server = registries.find(({ host }) => host === DOCKER_HUB.server);
  const { username, password } = hub;
  return registries.flatMap((entry) => {
    if (entry === server) return { ...entry, username, password };
    if (entry !== hub) return entry;
    const moved = server ? [] : [{ ...hub, host: DOCKER_HUB.server, mirrors: [] }];
    return [{ ...hub, username: '', password: '' }, ...moved];
  });
}
