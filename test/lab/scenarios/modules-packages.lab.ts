import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { unpackedPackages } from '../build/packages.js';
import { waitFor } from '../lab.js';
import { ModuleBench } from '../modules.js';

let bench: ModuleBench;
const sh = (script: string): Promise<string> => bench.guest.sh(script);
const status = (name: string): string => `dpkg-query -W -f '\${db:Status-Status} \${Version}' ${name}`;

beforeAll(async () => {
  bench = await ModuleBench.start();
});
afterAll(() => bench?.stop());

/** Adds a package to the repository in /srv/own. */
async function publish(name: string, version: string, { control = '', postinst = '' } = {}): Promise<void> {
  const fields = `Package: ${name}\nVersion: ${version}\nArchitecture: all\nMaintainer: tsplay\n${control}Description: a test\n`;
  await sh(`mkdir -p /srv/own; cd /srv/own; rm -rf tree; mkdir -p tree/DEBIAN tree/etc
printf '${fields}' >tree/DEBIAN/control; echo /etc/${name}.conf >tree/DEBIAN/conffiles; touch tree/etc/${name}.conf
printf '#!/bin/sh\n%s\n' '${postinst}' >tree/DEBIAN/postinst; chmod 755 tree/DEBIAN/postinst
deb=${name}_${version}.deb; dpkg-deb -Znone -b tree $deb
printf '${fields}Filename: ./%s\nSize: %s\nSHA256: %s\n\n' $deb $(stat -c %s $deb) $(sha256sum $deb | cut -c-64) >>Packages`);
}

describe('apt', () => {
  const repo = 'deb [trusted=yes] file:/srv/own ./';

  test('a package is installed and removed through `package`', async () => {
    await bench.converges('package', { name: ['hello', 'dpkg'] }, 'hello', 'Hello, world!');
    await bench.converges('package', { name: 'hello', state: 'absent' }, 'hello', '');
    expect(await bench.failure('package', { name: 'nothing' })).toContain('Unable to locate package nothing');
    expect(await bench.failure('package', { name: 'hello', enablerepo: 'epel' })).toContain('this host uses apt');
  });

  test('a repository is added and its lists fetched; one that does not work is taken out again', async () => {
    await publish('sample', '1.0', { control: 'Provides: virtual-sample\n' });
    await bench.converges('apt_repository', { repo, filename: 'own' }, 'apt-cache pkgnames sample', 'sample');
    const broken = { repo: 'deb [trusted=yes] file:/srv/nowhere ./', update_cache_retries: 1 };
    expect(await bench.failure('apt_repository', broken)).toContain('taken out again');
    expect(await sh('ls /etc/apt/sources.list.d')).toBe('own.list');
  });

  test('versions are chosen, held, upgraded and downgraded', async () => {
    await bench.converges('apt', { name: 'sample=1.*' }, status('sample'), 'installed 1.0');
    expect(await bench.apply('apt', { name: 'virtual-sample' })).toMatchObject({ changed: false });
    await publish('sample', '2.0');
    await bench.unchanged('apt', { update_cache: true, cache_valid_time: 3600 });
    expect(await bench.apply('apt', { update_cache: true })).toMatchObject({ changed: true, cache_updated: true });
    expect(await bench.apply('apt', { update_cache: true })).toMatchObject({ changed: false });
    await bench.unchanged('apt', { name: 'sample' });

    await bench.converges('dpkg_selections', { name: 'sample', selection: 'hold' }, 'apt-mark showhold', 'sample');
    await bench.unchanged('apt', { upgrade: true });
    await bench.apply('dpkg_selections', { name: 'sample', selection: 'install' });
    await bench.converges('apt', { name: 'sample', state: 'latest' }, status('sample'), 'installed 2.0');
    expect(await bench.failure('apt', { name: 'sample>=3' })).toContain('new enough');
    expect(await bench.failure('apt', { name: 'sample=1.0' })).toContain('--allow-downgrades');
    await bench.converges(
      'apt',
      { deb: '/srv/own/sample_1.0.deb', allow_downgrade: true },
      status('sample'),
      'installed 1.0',
    );
    await bench.converges('apt', { upgrade: 'dist' }, status('sample'), 'installed 2.0');
    expect((await bench.apply('package_facts', {})).ansible_facts).toMatchObject({
      packages: { sample: [{ version: '2.0' }] },
    });
  });

  test('what a removal left behind is purged', async () => {
    await bench.apply('apt', { name: 'samp*', state: 'absent' });
    expect(await sh(status('sample'))).toBe('config-files 2.0');
    expect(await bench.apply('apt', { name: 'sample', state: 'absent', purge: true })).toMatchObject({ changed: true });
    expect(await bench.guest.exists('/etc/sample.conf')).toBe(false);
  });

  test('an install that was killed is finished by the next run, which also takes its service policy away', async () => {
    await publish('slow', '1.0', { postinst: '[ -e /run/slow ] || { echo $$ >/run/slow; exec sleep 1000; }' });
    const args = { name: 'slow', policy_rc_d: 101 };
    const cut = bench.run('apt', { ...args, update_cache: true });
    await waitFor('the package to be half configured', () => bench.guest.exists('/run/slow'));
    expect((await bench.guest.attempt('/usr/sbin/policy-rc.d')).code).toBe(101);
    // The script, dpkg, apt-get and the shell that ran it all die at once, as in a power cut.
    await sh(
      'p=$(cat /run/slow); all=$p; for n in 1 2 3; do p=$(ps -o ppid= -p $p); all="$p $all"; done; kill -KILL $all',
    );
    expect((await cut).result.failed).toBe(true);
    expect(await sh(status('slow'))).toBe('half-configured 1.0');

    expect(await bench.apply('apt', { name: 'slow' })).toMatchObject({ changed: true });
    expect(await sh(`${status('slow')}; find /usr/sbin -name 'policy-rc.d*'`)).toBe('installed 1.0');
    await bench.unchanged('apt', args);
  });

  test('a deb822 source replaces the one-line one, and apt reads it', async () => {
    await bench.converges(
      'apt_repository',
      { repo, state: 'absent' },
      'ls /etc/apt/sources.list.d; apt-cache pkgnames sample',
      '',
    );
    const source = { name: 'My Own', uris: 'file:/srv/own', suites: './', trusted: true };
    await bench.converges('deb822_repository', source, 'ls /etc/apt/sources.list.d', 'my-own.sources');
    await bench.apply('apt', { deb: 'file:///srv/own/sample_1.0.deb' });
    await bench.apply('apt', { name: 'sample', state: 'latest', update_cache: true });
    expect(await sh(status('sample'))).toBe('installed 2.0');
    await bench.converges('deb822_repository', { name: 'My Own', state: 'absent' }, 'ls /etc/apt/sources.list.d', '');
  });
});

describe("dnf, in Debian's build", () => {
  const installed = "rpm -qa --qf '%{NAME}-%{VERSION}\\n' sample";
  const options = { releasever: '1', disable_gpg_check: true };

  beforeAll(async () => {
    await bench.unpack(await unpackedPackages(['dnf', 'rpm', 'createrepo-c']));
    await sh(`mkdir -p /srv/rpm /etc/yum.repos.d; cd /srv/rpm
for version in 1 2; do
  printf 'Name: sample\nVersion: %s\nRelease: 1\nSummary: s\nLicense: MIT\nBuildArch: noarch\nProvides: virtual-sample\n%%description\n%%files\n' $version >sample.spec
  rpmbuild --quiet -bb --define '_rpmdir /srv/rpm' --define '__os_install_post %{nil}' sample.spec
done
createrepo_c -q .`);
  });

  test('a repository is added, and a package from it installed, upgraded and removed', async () => {
    const repo = { name: 'own', description: 'Own', baseurl: 'file:///srv/rpm', gpgcheck: false };
    await bench.converges(
      'yum_repository',
      repo,
      'cat /etc/yum.repos.d/own.repo',
      '[own]\nbaseurl = file:///srv/rpm\ngpgcheck = 0\nname = Own',
    );
    const result = await bench.converges('dnf', { name: 'sample-1', ...options }, installed, 'sample-1');
    expect(result.results).toEqual(['Installed: sample-1-1.noarch']);
    await bench.unchanged('package', {
      name: ['sample', 'virtual-sample', '/srv/rpm/noarch/sample-1-1.noarch.rpm'],
      use: 'dnf',
    });
    const latest = { name: 'sample', state: 'latest', ...options };
    expect(await bench.apply('yum', latest)).toMatchObject({ changed: true });
    expect(await bench.apply('yum', latest)).toMatchObject({ changed: false });
    expect(await bench.failure('dnf', { name: 'sample-1', ...options })).toContain('allow_downgrade');
    expect((await bench.apply('package_facts', { manager: 'rpm' })).ansible_facts).toMatchObject({
      packages: { sample: [{ version: '2', release: '1' }] },
    });
    await bench.converges('dnf', { name: 'sample', state: 'absent', ...options }, installed, '');
  });

  test('a key is imported and removed', async () => {
    const key = '/etc/apt/trusted.gpg.d/debian-archive-bookworm-automatic.asc';
    const keys = "rpm -qa gpg-pubkey --qf '%{VERSION}'";
    expect(await bench.failure('rpm_key', { key, fingerprint: 'A'.repeat(40) })).toContain('does not list');
    await bench.converges('rpm_key', { key }, keys, '350947f8');
    await bench.converges('rpm_key', { key: '350947F8', state: 'absent' }, keys, '');
  });
});
