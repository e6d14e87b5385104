const PART = '[a-z0-9]+(?:(?:[._]|__|-+)[a-z0-9]+)*';
const REGISTRY = '(?:[A-Za-z0-9][A-Za-z0-9.-]*|\\[[0-9a-fA-F:]+\\])(?::[0-9]+)?';

export const IMAGE_NAME = new RegExp(
  `^(?:${REGISTRY}/)?${PART}(?:/${PART})*(?::[A-Za-z0-9_][A-Za-z0-9_.-]{0,127})?(?:@sha256:[0-9a-f]{64})?$`,
);

/** The name under which containerd looks for what a pod names: with a registry, and with a digest or else a tag. */
export function fullName(image: string): string {
  const [named = '', digest] = image.split('@');
  const [, repository = '', tag = 'latest'] = /^(.*?)(?::([^:/]+))?$/.exec(named) ?? [];
  const [first = '', ...rest] = repository.split('/');
  const hasRegistry = rest.length > 0 && /[.:A-Z]|^localhost$/.test(first);
  const registry = hasRegistry ? first.replace(/^index\.(?=docker\.io$)/, '') : 'docker.io';
  const path = hasRegistry ? rest : [first, ...rest];
  const library = registry === 'docker.io' && path.length === 1 ? ['library'] : [];
  return [registry, ...library, ...path].join('/') + (digest ? `@${digest}` : `:${tag}`);
}
