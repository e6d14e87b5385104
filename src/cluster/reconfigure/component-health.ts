// Asking a control-plane host's components whether they serve. kubectl is the HTTP client, since every such host has it.
import { dirname } from 'node:path';
import { type Script, sh } from '../../transport/script.js';
import { joinEndpoint } from '../addresses.js';
import { DISTRIBUTIONS } from '../distributions.js';
import { type Answer, causeOf } from '../observe/answers.js';
import { flagsIn } from '../observe/kubelet.js';
import type { Component } from '../observe/running.js';

const PORTS = { 'kube-apiserver': 6443, 'kube-controller-manager': 10257, 'kube-scheduler': 10259 };

const kubectl = (kubeconfig: string, timeout: number): Script =>
  sh`kubectl ${`--kubeconfig=${kubeconfig}`} --cache-dir=/dev/null ${`--request-timeout=${timeout}s`}`;

const asAdmin = (endpoint: string, timeout: number): Script =>
  sh`${kubectl(DISTRIBUTIONS.kubeadm.admin_kubeconfig, timeout)} ${`--server=https://${endpoint}`}`;

/** Every API server's certificate has the name "kubernetes". */
export const apiServes = (endpoint: string, timeout: number): Script =>
  sh`${asAdmin(endpoint, timeout)} --tls-server-name=kubernetes get --raw=/readyz`;

/** Succeeds if the component that runs on this host with these words is healthy. */
export function healthQuestion(name: Component, words: readonly string[], timeout: number): Script {
  const flags = flagsIn(words);
  if (name === 'etcd') {
    const pki = dirname(flags['trusted-ca-file'] ?? '/etc/kubernetes/pki/etcd/ca.crt');
    const login = [
      `--certificate-authority=${pki}/ca.crt`,
      `--client-certificate=${pki}/healthcheck-client.crt`,
      `--client-key=${pki}/healthcheck-client.key`,
    ];
    const [url] = (flags['advertise-client-urls'] ?? 'https://127.0.0.1:2379').split(',');
    return sh`${kubectl('/dev/null', timeout)} ${login} ${`--server=${url}`} get --raw=/health`;
  }
  const bound = flags['bind-address'] ?? '';
  const endpoint = joinEndpoint(
    ['', '0.0.0.0', '::'].includes(bound) ? '127.0.0.1' : bound,
    Number(flags['secure-port'] ?? PORTS[name]),
  );
  if (name === 'kube-apiserver') return apiServes(endpoint, timeout);
  // Each makes up its own certificate as it starts.
  return flags['secure-port'] === '0'
    ? sh`:`
    : sh`${asAdmin(endpoint, timeout)} --insecure-skip-tls-verify get --raw=/healthz`;
}

/** The API server lists each of its checks. */
export const unhealthyBecause = (answer: Answer): string =>
  [...answer.err.matchAll(/\[-\](\S+)/g)].map(([, check]) => `${check} failed`).join(', ') || causeOf(answer);
