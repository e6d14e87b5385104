import { readFileSync } from 'node:fs';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { ModuleBench } from '../modules.js';
import { waitFor } from '../process.js';

let bench: ModuleBench;
const sh = (script: string): Promise<string> => bench.guest.sh(script);

beforeAll(async () => {
  bench = await ModuleBench.start();
});
afterAll(() => bench?.stop());

describe('facts', () => {
  test('describe a host that has systemd and no Python', async () => {
    const { result, probes } = await bench.run('setup', {});
    expect(probes).toBe(1);
    expect(result.ansible_facts).toMatchObject({
      ansible_distribution: 'Debian',
      ansible_distribution_release: 'bookworm',
      ansible_service_mgr: 'systemd',
      ansible_pkg_mgr: 'apt',
      ansible_virtualization_type: 'kvm',
      ansible_virtualization_role: 'guest',
      ansible_processor_vcpus: 1,
      ansible_all_ipv4_addresses: expect.arrayContaining([bench.guest.address]),
      ansible_kernel: await sh('uname -r'),
      ansible_swaptotal_mb: Number(await sh("free -m | awk '/Swap/ { print $2 }'")),
    });
  });

  test('list services', async () => {
    expect((await bench.apply('service_facts', {})).ansible_facts).toMatchObject({
      services: { 'ssh.service': { name: 'ssh.service', state: 'running', status: 'enabled', source: 'systemd' } },
    });
  });
});

describe('services', () => {
  const unit = (command: string): string =>
    `[Service]\nType=exec\nExecStart=${command}\nExecReload=/bin/touch /run/reloaded\n[Install]\nWantedBy=multi-user.target\nAlias=nickname.service\n`;
  const state = 'systemctl is-active demo; systemctl is-enabled demo';

  test('a new unit is started and enabled, then stopped and disabled', async () => {
    await bench.guest.write('/etc/systemd/system/demo.service', unit('/bin/sleep 1000'));
    const result = await bench.converges(
      'service',
      { name: 'demo', state: 'started', enabled: true },
      state,
      'active\nenabled',
    );
    expect(result).toMatchObject({ name: 'demo', state: 'started', enabled: true, status: { Id: 'demo.service' } });
    await bench.unchanged('systemd', { name: 'nickname', enabled: true });
    await bench.converges('systemd', { name: 'demo', state: 'stopped', enabled: false }, state, 'inactive\ndisabled');
  });

  test('a restart runs what the unit file says now, without being told to reload', async () => {
    await bench.apply('service', { name: 'demo', state: 'reloaded' });
    await bench.guest.write('/etc/systemd/system/demo.service', unit('/bin/sleep 2000'));
    await bench.apply('service', { name: 'demo', state: 'restarted' });
    expect(await sh('ps -o args= -C sleep')).toBe('/bin/sleep 2000');
  });

  test('a running unit whose file changed is read again but not restarted', async () => {
    const before = await bench.guest.invocation('demo');
    await bench.guest.write('/etc/systemd/system/demo.service.d/more.conf', '[Service]\nRestart=on-abort\n');
    await bench.converges('service', { name: 'demo', state: 'started' }, 'systemctl show -P Restart demo', 'on-abort');
    await bench.apply('service', { name: 'demo', state: 'reloaded' });
    expect(await bench.guest.exists('/run/reloaded')).toBe(true);
    expect(await bench.guest.invocation('demo')).toBe(before);
    expect(await bench.apply('service', { daemon_reload: true })).toMatchObject({ changed: false });
  });

  test("a file in /etc that overrides a package's unit is noticed", async () => {
    await bench.guest.write(
      '/usr/lib/systemd/system/packaged.service',
      '[Service]\nExecStart=/bin/tail -f /dev/null\n',
    );
    await bench.apply('service', { name: 'packaged', state: 'started' });
    await sh('cp -p /usr/lib/systemd/system/packaged.service /etc/systemd/system');
    const source = 'systemctl show -P FragmentPath packaged';
    await bench.converges('service', { name: 'packaged', state: 'started' }, source, /^\/etc/);
  });

  test('a failure to start shows the journal, and a repaired unit starts despite the start limit', async () => {
    const broken =
      '[Unit]\nStartLimitIntervalSec=1h\nStartLimitBurst=1\n[Service]\nType=oneshot\nRemainAfterExit=yes\n';
    await bench.guest.write('/etc/systemd/system/broken.service', `${broken}ExecStart=/bin/ls /run/repaired\n`);
    expect(await bench.failure('service', { name: 'broken', state: 'started' })).toMatch(
      /could not start broken.*status=2/s,
    );
    await sh('touch /run/repaired');
    await bench.converges('service', { name: 'broken', state: 'started' }, 'systemctl is-active broken', 'active');
  });

  test('a unit is masked and unmasked', async () => {
    const fileState = 'systemctl is-enabled fstrim.timer';
    await bench.converges('systemd', { name: 'fstrim.timer', masked: true }, fileState, 'masked');
    await bench.converges('systemd', { name: 'fstrim.timer', masked: false, enabled: false }, fileState, 'disabled');
  });

  test('a missing unit fails, but under --check one that is wanted may be yet to come', async () => {
    expect(await bench.failure('service', { name: 'nothing', state: 'started' })).toContain(
      'Could not find the requested service',
    );
    expect((await bench.run('service', { name: 'nothing', state: 'started' }, { check: true })).result.changed).toBe(
      true,
    );
    expect((await bench.run('service', { name: 'nothing', state: 'stopped' }, { check: true })).result.failed).toBe(
      true,
    );
  });

  test('an init script is started and enabled', async () => {
    const header =
      '### BEGIN INIT INFO\n# Provides: old\n# Default-Start: 2 3 4 5\n# Default-Stop: 0 1 6\n### END INIT INFO';
    const body = 'case $1 in start) touch /run/old ;; stop) rm /run/old ;; status) test -e /run/old ;; esac';
    await bench.guest.write('/etc/init.d/old', `#!/bin/sh\n${header}\n${body}\n`, '755');
    const args = { name: 'old', use: 'sysvinit', state: 'started', enabled: true };
    await bench.converges('service', args, 'ls /run/old /etc/rc2.d/*old', '/etc/rc2.d/S01old\n/run/old');
  });
});

describe('the kernel', () => {
  const file = '/etc/sysctl.d/test.conf';
  const forwarding = { name: 'net.ipv4.ip_forward', value: true, sysctl_file: file };
  const both = `sysctl -n net.ipv4.ip_forward; cat ${file}`;

  test('a sysctl is set and saved, and put right when only the running value drifts', async () => {
    await bench.converges('sysctl', forwarding, both, '1\nnet.ipv4.ip_forward=1');
    await sh('sysctl -w net.ipv4.ip_forward=0');
    await bench.unchanged('sysctl', { ...forwarding, reload: false });
    await bench.converges('sysctl', forwarding, both, '1\nnet.ipv4.ip_forward=1');
    await bench.converges('sysctl', { ...forwarding, state: 'absent' }, both, '1');
  });

  test('a sysctl of several numbers converges, and one that the kernel refuses is not saved', async () => {
    const range = { name: 'net.ipv4.ip_local_port_range', value: '20000 60000', sysctl_file: file };
    await bench.converges('sysctl', range, `sysctl -n ${range.name}`, '20000\t60000');
    expect(await bench.failure('sysctl', { ...range, value: 'wide' })).toContain('could not set');
    expect(await bench.failure('sysctl', { ...range, name: 'net.nothing' })).toContain('no setting net.nothing');
    expect(await sh(`cat ${file}`)).toBe(`${range.name}=20000 60000`);
  });

  test('a module is loaded with its parameters now and at boot, and unloaded', async () => {
    const state = 'ls -d /sys/class/net/dummy*; cat /etc/modules-load.d/dummy.conf /etc/modprobe.d/dummy.conf';
    const args = { name: 'dummy', params: 'numdummies=1', persistent: 'present' };
    await bench.converges('modprobe', args, state, '/sys/class/net/dummy0\ndummy\noptions dummy numdummies=1');
    await bench.converges(
      'modprobe',
      { name: 'dummy', state: 'absent', persistent: 'absent' },
      state,
      '#dummy\n#options dummy numdummies=1',
    );
    await bench.unchanged('modprobe', { name: 'unix' });
    expect(await bench.failure('modprobe', { name: 'nothing' })).toContain('could not load the kernel module nothing');
  });

  test('the host name is set, also when only its file is wrong', async () => {
    const names = 'uname -n; cat /etc/hostname';
    await bench.converges('hostname', { name: 'one.lab.test' }, names, 'one.lab.test\none.lab.test');
    await sh('echo other >/etc/hostname');
    await bench.converges('hostname', { name: 'one.lab.test' }, names, 'one.lab.test\none.lab.test');
  });

  test('the time zone is set', async () => {
    await bench.guest.write('/usr/share/zoneinfo/Asia/Tokyo', readFileSync('/usr/share/zoneinfo/Asia/Tokyo'));
    await bench.converges('timezone', { name: 'Asia/Tokyo' }, 'date +%Z', 'JST');
    expect(await bench.failure('timezone', { name: 'Asia/Nowhere' })).toContain('no time zone');
  });
});

describe('mounts', () => {
  const args = { path: '/mnt/my data', src: 'tmpfs', fstype: 'tmpfs', opts: 'size=1m,noexec', state: 'mounted' };
  const state = "findmnt -no OPTIONS '/mnt/my data'; grep mnt /etc/fstab";

  test('one is mounted, remounted with its data, and removed', async () => {
    await bench.converges(
      'mount',
      args,
      state,
      /noexec.*size=1024k.*\ntmpfs \/mnt\/my\\040data tmpfs size=1m,noexec 0 0$/,
    );
    await sh("touch '/mnt/my data/kept'; mount -o remount,exec '/mnt/my data'");
    await bench.converges('mount', args, state, /^rw,noexec/);
    await bench.converges('mount', { ...args, opts: 'size=2m' }, state, /size=2048k/);
    expect(await sh("ls '/mnt/my data'")).toBe('kept');
    await bench.converges('mount', { path: args.path, state: 'absent' }, `${state}; ls /mnt`, '');
  });

  test('a bind mount converges, and is unmounted without touching fstab', async () => {
    const bind = { path: '/mnt/bound', src: '/etc/ssh', fstype: 'none', opts: 'bind', state: 'mounted' };
    await bench.converges('mount', bind, 'ls /mnt/bound/sshd_config', '/mnt/bound/sshd_config');
    await bench.converges(
      'mount',
      { ...bind, src: '/etc/apt' },
      'ls /mnt/bound/sources.list',
      '/mnt/bound/sources.list',
    );
    await bench.converges(
      'mount',
      { path: bind.path, state: 'unmounted' },
      'ls /mnt/bound; grep -c bound /etc/fstab',
      '1',
    );
    await bench.apply('mount', { path: bind.path, state: 'absent' });
  });

  test('an entry that cannot be mounted is not saved', async () => {
    expect(await bench.failure('mount', { ...args, src: '/dev/nothing', fstype: 'ext4' })).toContain('could not mount');
    expect(await sh('cat /etc/fstab')).not.toContain('nothing');
  });
});

describe('accounts', () => {
  const hash = '$6$salt$IxDD3jeSOb5eB1CX5LBsqZFVkJdido3OUILO5Ifz5iwMuTS4XMS130MTSuDDl3aCI6WouIL9AjRbLCelDCy.g.';
  const key = (letter: string): string => `ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAI${letter.repeat(43)}`;

  test('a group is added and renumbered', async () => {
    expect(
      (await bench.converges('group', { name: 'crew', system: true }, 'getent group crew', /^crew:x:\d{3}:$/)).gid,
    ).toBeLessThan(1000);
    await bench.converges('group', { name: 'crew', gid: 4000 }, 'getent group crew', 'crew:x:4000:');
  });

  test('a user is added with its groups, password and key', async () => {
    const args = { name: 'ada', uid: 4001, groups: 'crew', comment: 'Ada $(L)', shell: '/bin/sh', password: hash };
    const state =
      'getent passwd ada; id -nG ada; getent shadow ada | cut -d: -f2; stat -c %U /home/ada/.ssh/id_ed25519';
    const expected = `ada:x:4001:4001:Ada $(L):/home/ada:/bin/sh\nada crew\n${hash}\nada`;
    const result = await bench.converges(
      'user',
      { ...args, generate_ssh_key: true, ssh_key_type: 'ed25519' },
      state,
      expected,
    );
    expect(result).toMatchObject({
      uid: 4001,
      group: 4001,
      home: '/home/ada',
      ssh_public_key: await sh('cat /home/ada/.ssh/*.pub'),
    });
    expect(await bench.failure('user', { name: 'ada', groups: 'nothing' })).toBe('Group nothing does not exist');
  });

  test('its groups, lock, expiry and home are changed one by one', async () => {
    const change = (args: object, observe: string, expected: string) =>
      bench.converges('user', { name: 'ada', ...args }, observe, expected);
    await change({ groups: 'adm', append: true }, 'id -nG ada', 'ada adm crew');
    await change({ groups: '' }, 'id -nG ada', 'ada');
    await change({ password_lock: true }, 'getent shadow ada | cut -d: -f2', `!${hash}`);
    await change({ password_lock: false }, 'getent shadow ada | cut -d: -f2', hash);
    await change({ expires: 4102444800, password_expire_max: 90 }, 'getent shadow ada | cut -d: -f5,8', '90:47482');
    await change({ expires: -1 }, 'getent shadow ada | cut -d: -f5,8', '90:');
    await change({ home: '/srv/ada', move_home: true }, 'ls /srv/ada/.ssh', 'id_ed25519\nid_ed25519.pub');
    await sh('rm -r /srv/ada');
    await change({}, 'stat -c %U:%G /srv/ada /srv/ada/.profile', 'ada:ada\nada:ada');
  });

  test('unlocking a user that never had a password does not leave it without one', async () => {
    await bench.apply('user', { name: 'daemonic', system: true, create_home: false, password_lock: false });
    await bench.unchanged('user', { name: 'daemonic', create_home: false, password_lock: false });
    expect(await sh('getent shadow daemonic | cut -d: -f2')).toBe('!');
    await sh('passwd -d daemonic');
    await bench.converges(
      'user',
      { name: 'daemonic', create_home: false, password: '!' },
      'getent shadow daemonic | cut -d: -f2',
      '!',
    );
  });

  test("keys are authorized in a file that is the user's own", async () => {
    const state = 'cd /srv/ada/.ssh && stat -c "%U:%G %a" . authorized_keys && cat authorized_keys';
    await bench.converges(
      'authorized_key',
      { user: 'ada', key: key('A') },
      state,
      `ada:ada 700\nada:ada 600\n${key('A')}`,
    );
    await bench.converges(
      'authorized_key',
      { user: 'ada', key: key('B'), exclusive: true },
      state,
      `ada:ada 700\nada:ada 600\n${key('B')}`,
    );
  });

  test("a job and a variable are kept in a user's crontab", async () => {
    await bench.apply('apt', { name: 'cron' });
    const table = 'crontab -u ada -l';
    const job = '#Ansible: tidy\n5 * * * * echo "$HOME"';
    await bench.converges('cron', { name: 'tidy', user: 'ada', minute: 5, job: 'echo "$HOME"' }, table, job);
    await bench.converges('cron', { name: 'MAILTO', user: 'ada', env: true, job: '' }, table, `MAILTO=""\n${job}`);
    await bench.converges('cron', { name: 'tidy', user: 'ada', state: 'absent' }, table, 'MAILTO=""');
    expect(await bench.failure('cron', { name: 'bad', user: 'ada', minute: 99, job: 'true' })).toContain('bad minute');
  });

  test('the user and the group are removed', async () => {
    await bench.converges(
      'user',
      { name: 'ada', state: 'absent', remove: true },
      'getent passwd ada; ls -d /srv/ada',
      '',
    );
    await bench.converges('group', { name: 'crew', state: 'absent' }, 'getent group crew', '');
  });
});

test('reboot waits for the new boot, and the connection works afterwards', async () => {
  const boot = 'cat /proc/sys/kernel/random/boot_id';
  const before = await sh(boot);
  expect((await bench.run('reboot', {}, { check: true })).result.changed).toBe(true);
  expect(await bench.failure('reboot', { reboot_command: 'false' })).toContain('could not reboot');
  await bench.guest.disconnect();
  expect(await bench.apply('reboot', {})).toMatchObject({ changed: true, rebooted: true });
  await bench.apply('wait_for_connection', {});
  expect((await bench.apply('command', { cmd: boot })).stdout).not.toBe(before);
  expect(await sh('uname -n; sysctl -n net.ipv4.ip_local_port_range')).toBe('one.lab.test\n20000\t60000');
});

test('a lock is held across a reboot', async () => {
  const { lab, guest } = bench;
  const locked = (...tasks: object[]): string =>
    JSON.stringify([{ hosts: 'all', gather_facts: false, lock: 'app', tasks }]);
  const reboot_command = 'touch /run/asked; until [ -e /run/go ]; do sleep 0.2; done; shutdown -r now';
  lab.file('own.yaml', locked({ reboot: { reboot_command } }, { shell: 'echo own >>/root/turns' }));
  lab.file('rival.yaml', locked({ shell: 'echo rival >>/root/turns' }));
  const boot = (): Promise<string> => sh('cat /proc/sys/kernel/random/boot_id');
  const before = await boot();

  const own = lab.tsplay(['own.yaml']);
  await waitFor('the reboot command', () => guest.exists('/run/asked'));
  const pid = Number(/pid (\d+)/.exec(await sh('cat /var/lib/tsplay/app%40node1.lock'))?.[1]);
  // Frozen, the run cannot come back before its rival does.
  process.kill(pid, 'SIGSTOP');
  try {
    await sh('(sleep 1; touch /run/go) >/dev/null 2>&1 &');
    await waitFor('the new boot', async () => {
      await guest.disconnect();
      return (await boot()) !== before;
    });
    const refused = await lab.tsplay(['rival.yaml', '--lock-timeout', '0']);
    expect([refused.code, refused.problems]).toEqual([2, expect.stringContaining(`(pid ${pid})`)]);
  } finally {
    process.kill(pid, 'SIGCONT');
  }
  const { code, problems } = await own;
  expect(code, problems).toBe(0);
  await lab.apply(['rival.yaml', '--lock-timeout', '0']);
  expect(await sh('cat /root/turns')).toBe('own\nrival');
});
