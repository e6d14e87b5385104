// A kubeconfig for the admin, with a key and a certificate of its own.
import type { X509Certificate } from 'node:crypto';
import { defineModule, type Host, TaskFailure } from '../../../modules/module.js';
import { sh } from '../../../transport/script.js';
import { splitEndpoint } from '../../addresses.js';
import { certificatesIn } from '../../certificates.js';
import { NOT_OBSERVED, statusOf } from '../../modules/findings.js';
import { ask, parsed } from '../../observe/answers.js';
import { certificatesDir } from '../../observe/cluster.js';
import { textAt } from '../../observe/documents.js';
import { nodeSettings } from '../../settings/groups.js';
import { readSome } from '../../settings/read.js';
import { dayOf, endOf } from './judge.js';
import { askKubeadmVersion, configurationFor, issuingKubeconfig, runToTheEnd } from './kubeadm.js';
import { algorithmOf, subjectOf } from './work.js';

function certificateIn(kubeconfig: string, what: string): X509Certificate {
  const encoded = /^ *client-certificate-data: *(\S+)/m.exec(kubeconfig)?.[1] ?? '';
  return parsed(what, 'a kubeconfig that holds its certificate', () =>
    certificatesIn(Buffer.from(encoded, 'base64').toString()),
  )[0];
}

export const kubeconfigIssue = defineModule({
  name: 'kubeconfig_issue',
  description:
    "Returns the `content` of a new kubeconfig with the admin's rights, the day that it `expires`, and the cluster's `endpoint`. Where no new one can be issued it returns the host's own, and `copied` says why. Delegate it to `cluster_delegate`.",
  example: 'kubeconfig_issue:\ndelegate_to: "{{ cluster_delegate }}"',
  args: {},
  volatile: true,
  async plan(_, context) {
    const { cluster, distribution } = statusOf(context);
    if (!cluster) throw new TaskFailure(NOT_OBSERVED);
    const { admin_kubeconfig: path, steps, name } = distribution;
    const folder = certificatesDir(cluster);
    const answers = await ask(context, {
      admin: sh`grep '^ *client-certificate-data:' ${path}`,
      key: sh`[ -e ${`${folder}/ca.key`} ]`,
    });
    const admin = certificateIn(answers.admin.out, path);
    const declared = steps === 'k3s' ? readSome(nodeSettings, ['control_plane_endpoint'], context.scope) : undefined;
    const server = declared?.control_plane_endpoint || cluster.endpoint;
    const endpoint = splitEndpoint(server).port === undefined ? `${server}:6443` : server;
    const copied =
      steps === 'k3s'
        ? `${name} issues no second certificate for the admin`
        : answers.key.rc === 0
          ? ''
          : `${folder}/ca.key is not on ${cluster.delegate}`;
    const issuer = {
      ...{ folder, algorithm: algorithmOf(admin) },
      validity: textAt(cluster.configuration, 'certificateValidityPeriod'),
    };
    const script = copied
      ? sh`cat ${path}`
      : issuingKubeconfig(
          {
            ...configurationFor(await askKubeadmVersion(context), issuer),
            clusterName: textAt(cluster.configuration, 'clusterName') || 'kubernetes',
          },
          subjectOf(admin, 'CN')[0] ?? '',
          subjectOf(admin, 'O'),
        );
    // Nothing stays on the host, so it counts as no change.
    const issue = async (host: Host) => {
      const content = await runToTheEnd(host, script, 'issue the kubeconfig');
      context.controller.loader.secrets.add(/^ *client-key-data: *(\S+)/m.exec(content)?.[1] ?? content);
      return { changed: false, content, expires: dayOf(endOf(certificateIn(content, 'the new kubeconfig'))) };
    };
    return { result: { endpoint, copied }, apply: issue };
  },
});
