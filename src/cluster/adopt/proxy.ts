import type { Dict } from '../../document/value.js';

const LOCAL = ['localhost', '127.0.0.1', '127.0.0.0/8', '::1', 'svc'];

/**
 * `computed` are the names, addresses and subnets that need not be declared. In a list that tsplay wrote, the declared
 * entries are those after ".svc" and the cluster's domain.
 */
export function proxySettings(
  environment: Readonly<Record<string, string>>,
  computed: ReadonlySet<string> | 'tsplay',
): Dict {
  const { HTTP_PROXY = '', HTTPS_PROXY = '', NO_PROXY = '' } = environment;
  if (!HTTP_PROXY && !HTTPS_PROXY) return {};
  const entries = [...new Set(NO_PROXY.split(',').map((entry) => entry.trim()))].filter(Boolean);
  const isIn = (all: ReadonlySet<string>, name: string): boolean => all.has(name) || LOCAL.includes(name);
  return {
    node_http_proxy: HTTP_PROXY,
    node_https_proxy: HTTPS_PROXY,
    node_no_proxy:
      computed === 'tsplay'
        ? entries.slice(entries.indexOf('.svc') + 2)
        : entries.filter((entry) => !isIn(computed, entry.replace(/^\./, ''))),
  };
}
