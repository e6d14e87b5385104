import { setting } from './setting.js';
import { several, textThat } from './shape.js';

const url = textThat('a URL', /^(https?|socks5):\/\/[^\s/]+\/?$/, 'http://proxy.example.test:3128');

const IN_PROCESS = {
  effect: { kind: 'restart', how: 'Restarts containerd, k3s or k8e. Containers keep running.' },
  observed: 'The environment of the running containerd, or the files of k3s and k8e.',
} as const;

export const PROXY = {
  node_http_proxy: setting({
    shape: url,
    default: '',
    description: 'The proxy for pulls and packages over HTTP. See [Proxy](containerd.md#proxy).',
    ...IN_PROCESS,
  }),
  node_https_proxy: setting({ shape: url, default: '', description: 'The same over HTTPS.', ...IN_PROCESS }),
  node_no_proxy: setting({
    shape: several(textThat('a host, a domain or a subnet', /^[\w.*:/[\]-]+$/, '.example.test')),
    default: [],
    description: "What is reached directly, besides the node's own network and the cluster's names and subnets.",
    ...IN_PROCESS,
  }),
};
