// A member whose containerd someone has tuned by hand.
import { readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { authority } from './build/certificates.js';
import { unpackedPackages } from './build/packages.js';
import { existingCluster, serveArtifacts } from './cluster.js';
import { CREDENTIALS, REGISTRIES, type Snapshot } from './lab.js';
import { CONFIG } from './nodes.js';

export const THEIR_UNIT = '/etc/systemd/system/containerd.service';
export const THEIR_IMPORT = '/etc/containerd/site/metrics.toml';
export const THEIR_LOGIN = btoa(`${CREDENTIALS.username}:${CREDENTIALS.password}`);
export const METRICS = '127.0.0.1:1338';

export const GVISOR = '/usr/local/bin/gvisor';

/**
 * Debian's runsc has no shim of its own, so it runs under runc's. That one waits for the end of the output of "start",
 * which runsc hands to the container. It never sees such a container exit, so these pods are not deleted.
 */
const WRAPPER = `#!/bin/sh
case " $* " in *" start "*) exec >>/var/log/gvisor.log 2>&1 ;; esac
exec runsc --ignore-cgroups "$@"
`;

const CRI = 'plugins."io.containerd.grpc.v1.cri"';

const FILES = {
  [CONFIG]: `# Tuned for this site.
version = 2
imports = ["/etc/containerd/site/*.toml"]
oom_score = -500

[${CRI}]
  sandbox_image = "${REGISTRIES.main}/pause:3.10"
[${CRI}.containerd.runtimes.runc]
  runtime_type = "io.containerd.runc.v2"
  options = { SystemdCgroup = true }
[${CRI}.containerd.runtimes.runsc]
  runtime_type = "io.containerd.runc.v2"
  options = { BinaryName = "${GVISOR}", SystemdCgroup = true }
[${CRI}.registry.mirrors."mirrored.example.test"]
  endpoint = ["http://${REGISTRIES.second}"]
[${CRI}.registry.configs."${REGISTRIES.main}".tls]
  ca_file = "/root/registry-ca.crt"
[${CRI}.registry.configs."${REGISTRIES.third}".tls]
  ca_file = "/etc/ssl/third.pem"
[${CRI}.registry.configs."${REGISTRIES.third}".auth]
  auth = "${THEIR_LOGIN}"
`,
  [THEIR_IMPORT]: `version = 2\n[metrics]\naddress = "${METRICS}"\n`,
  [THEIR_UNIT]: `[Service]
Type=notify
ExecStart=/usr/bin/containerd --log-level info
Environment=SITE=north
LimitNOFILE=54321
Delegate=yes
KillMode=process
Restart=always
[Install]
WantedBy=multi-user.target
`,
};

/** The shim stays where it is, or containerd would lose the pods that run. */
const SWITCH_OVER = `
rm -r /etc/containerd/certs.d
mv /usr/local/bin/containerd /usr/local/bin/ctr /usr/bin
systemctl daemon-reload; systemctl restart containerd`;

/** node1 with gVisor, a login, an inline mirror, an import and a unit of its own. It has tinyproxy too, not started. */
export const tunedMember: Snapshot = {
  name: 'tuned',
  guests: ['node1'],
  from: existingCluster,
  recipe: [FILES, WRAPPER, SWITCH_OVER],
  async prepare(lab) {
    const node = lab.guest('node1');
    const server = serveArtifacts(lab, dirname(await unpackedPackages(['runsc', 'tinyproxy-bin'])));
    await node
      .sh(`curl -fsS http://${REGISTRIES.third}/files.tar | tar -x --keep-directory-symlink -C /`)
      .finally(() => server.close());
    await node.write('/etc/ssl/third.pem', readFileSync(join(await authority('second'), 'ca.crt')));
    await node.write(GVISOR, WRAPPER, '755');
    for (const [path, text] of Object.entries(FILES)) await node.write(path, text);
    await node.sh(SWITCH_OVER);
  },
};
