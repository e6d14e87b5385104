// As much of arm64 and of RHEL as can run here: there is no Kubernetes for the one, and no image of the other.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { debianArm64, writeArm64Artifacts } from '../build/arm64.js';
import { unpackedPackages } from '../build/packages.js';
import { installTools } from '../build/tools.js';
import { existingCluster, runPod } from '../cluster.js';
import { ETCD, withClients } from '../etcd/cluster.js';
import { Lab } from '../lab.js';
import { ADD_NODE, declare, hostState, isConfigured, servesCri } from '../nodes.js';

let lab: Lab;
beforeAll(async () => {
  lab = await Lab.start({ snapshot: existingCluster });
});
afterAll(() => lab?.stop());

describe('an arm64 guest', () => {
  let vars: Awaited<ReturnType<typeof writeArm64Artifacts>>;
  beforeAll(async () => {
    await installTools({ 'qemu-system-aarch64': 'qemu-system-arm' });
    vars = await writeArm64Artifacts(join(lab.folder, 'arm64'));
    expect(await (await lab.addBlank('node2', 'debian13-arm64')).sh('uname -m')).toBe('aarch64');
  });
  afterAll(() => lab.remove('node2'));

  test("add-node names the files that it lacks for the host's architecture, and changes nothing", async () => {
    declare(lab, ['node2'], { hostVars: { node2: vars } });
    const before = await hostState(lab.guest('node2'));

    const { code, problems } = await lab.tsplay([ADD_NODE, '--limit', 'node2']);

    expect([code, problems]).toEqual([2, expect.stringContaining('kubernetes/1.34.3/arm64/kubelet')]);
    expect(await hostState(lab.guest('node2'))).toEqual(before);
  });

  test('its OS is set up, and containerd serves CRI and runs a container', async () => {
    const node = lab.guest('node2');
    const runtime = "node_plan.artifacts | selectattr('name', 'in', ['containerd', 'runc']) | list";
    const roles = [
      'cluster',
      { role: 'artifacts', vars: { artifacts: `{{ expr "${runtime}" }}` } },
      'configure_os',
      'containerd',
    ];
    const playbook = lab.file('runtime.yaml', JSON.stringify([{ hosts: 'node2', gather_facts: false, roles }]));

    await lab.apply([playbook]);

    expect([await isConfigured(node), await servesCri(node)]).toEqual([true, true]);
    await node.write('/srv/root/busybox', readFileSync(join(await debianArm64(), 'files/usr/bin/busybox')), '755');
    expect(await node.sh('ctr run --rm --rootfs /srv/root first /busybox uname -m')).toBe('aarch64');
    expect((await lab.apply([playbook])).changed).toEqual([]);
  });

  test('it runs etcd', async () => {
    lab.inventory({ groups: { etcd: ['node2'] }, vars: { ...vars, etcd_request_timeout: 30 } });

    await lab.apply([ETCD]);

    await withClients(lab, ['node2'], async ([client]) => client?.put('on/arm64'));
    expect(await lab.guest('node2').sh('etcdctl.sh get --keys-only --prefix on/')).toBe('on/arm64');
    expect((await lab.apply([ETCD])).changed).toEqual([]);
  });
});

describe("a guest with Rocky Linux's os-release, and Debian's dnf", () => {
  const NAMES = ['conntrack-tools', 'gzip', 'iproute', 'iptables', 'kmod', 'tar'];
  const release = (version: string) =>
    lab
      .guest('node3')
      .write(
        '/usr/lib/os-release',
        `NAME="Rocky Linux"\nID=rocky\nID_LIKE="rhel centos fedora"\nVERSION_ID=${version}\n`,
      );

  beforeAll(async () => {
    const node = await lab.addBlank('node3');
    const files = readFileSync(await unpackedPackages(['dnf', 'rpm', 'createrepo-c']));
    await node.sh('tar -x -C / --keep-directory-symlink --skip-old-files; ldconfig; rm /etc/debian_version', files);
    const empty = NAMES.map((name) => `%package -n ${name}\nSummary: s\n%description -n ${name}\n%files -n ${name}\n`);
    await node.write(
      '/srv/rpm/all.spec',
      `Name: all\nVersion: 1\nRelease: 1\nSummary: s\nLicense: MIT\nBuildArch: noarch\n%description\n${empty.join('')}`,
    );
    await node.write('/etc/yum.repos.d/own.repo', '[own]\nname=Own\nbaseurl=file:///srv/rpm\ngpgcheck=0\n');
    await node.write('/etc/dnf/vars/releasever', '9\n');
    await node.sh(
      `cd /srv/rpm; rpmbuild --quiet -bb --define '_rpmdir /srv/rpm' --define '__os_install_post %{nil}' all.spec; createrepo_c -q .`,
    );
    declare(lab, ['node3']);
  });

  test('a release that is too old is refused, with what is supported', async () => {
    await release('7.9');
    const { problems } = await lab.tsplay([ADD_NODE, '--limit', 'node3']);
    expect(problems).toMatch(/unsupported OS: .*7.*RHEL 8 or later/);
    expect(await isConfigured(lab.guest('node3'))).toBe(false);
  });

  test("it gets that family's packages from dnf, and joins", async () => {
    await release('9.4');

    await lab.apply([ADD_NODE, '--limit', 'node3']);

    expect((await lab.guest('node3').sh("rpm -qa --qf '%{NAME}\\n' | sort")).split('\n')).toEqual(NAMES);
    await runPod(lab, { name: 'on-rocky', node: 'node3' });
    expect((await lab.apply([ADD_NODE, '--limit', 'node3'])).changed).toEqual([]);
  });
});
