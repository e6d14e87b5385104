import { join } from 'node:path';
import { RESTARTS_CONTAINERD } from './effects.js';
import { STEERS, setting } from './setting.js';
import { choice, flag, isUnset, several, textThat, version, word } from './shape.js';

const url = textThat('a URL', /^[a-z]+:\/\/\S+$/, 'https://mirror.example.test');

/** Where the binaries come from and where the controller keeps them. */
export const SOURCES = {
  artifact_dir: setting({
    shape: word,
    default: '',
    description: 'A folder on the controller that holds the binaries, for a site with no internet.',
    effect: STEERS,
  }),
  artifact_download: setting({
    shape: flag,
    default: (scope) => isUnset(scope.get('artifact_dir')),
    shown: 'true without `artifact_dir`',
    description: 'Whether a missing file is downloaded. If not, it is an error.',
    effect: STEERS,
  }),
  artifact_cache_dir: setting({
    shape: word,
    default: () => join(process.env.XDG_CACHE_HOME || '~/.cache', 'tsplay/artifacts'),
    shown: '`~/.cache/tsplay/artifacts`, following `XDG_CACHE_HOME`',
    description: 'Where downloads go without `artifact_dir`.',
    effect: STEERS,
  }),
  kubernetes_download_url: setting({
    shape: url,
    default: 'https://dl.k8s.io',
    description: 'For a mirror that keeps the same paths.',
    effect: STEERS,
  }),
  github_url: setting({ shape: url, default: 'https://github.com', description: 'Likewise.', effect: STEERS }),
};

export const VERSIONS = {
  containerd_version: setting({
    shape: version,
    default: '',
    shown: 'what is installed',
    description: 'The version that every node runs.',
    effect: RESTARTS_CONTAINERD,
    observed: 'The program, and whether the running process is that file.',
  }),
  containerd_default_version: setting({
    shape: version,
    default: '',
    shown: '2.3.4, with [exceptions](roles.md#binaries)',
    description: 'For a host that has no containerd.',
    effect: STEERS,
  }),
  runc_version: setting({
    shape: version,
    default: '',
    shown: 'what is installed',
    description: 'The version that every node runs.',
    effect: { kind: 'live', how: 'New containers use it. Nothing restarts.' },
    observed: 'The program.',
  }),
  runc_default_version: setting({
    shape: version,
    default: '1.3.6',
    description: 'For a host that has no runc.',
    effect: STEERS,
  }),
  cni_plugins_version: setting({
    shape: version,
    default: '1.9.0',
    description: 'The CNI plugins that come with the kubelet.',
    effect: { kind: 'live', how: '`tsplay apply` installs a declared version. New pods use it. Nothing restarts.' },
    observed: 'What the plugin `loopback` says, or else the version that tsplay installed.',
  }),
};

export const FETCH = {
  architectures: setting({
    shape: several(choice('amd64', 'arm64')),
    default: ['amd64'],
    description: 'What `fetch-artifacts.yaml` fetches for. There, `kubernetes_version` may name several versions too.',
    effect: STEERS,
  }),
};
