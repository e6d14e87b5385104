// The operating systems that a guest can have.

export interface Recipe {
  suite: string;
  /** Packages: in the image, unpacked beside it, and in the guests' own apt repository. */
  installed: string;
  unpacked: string;
  installable: string;
  /** Commands that finish the image, inside it. They may not hold a single quote. */
  afterwards?: string[];
}

export const BASE =
  'systemd systemd-sysv dbus openssh-server sudo iptables conntrack iproute2 kmod procps curl libseccomp2';

const trixie = { suite: 'trixie', unpacked: 'busybox-static', installable: 'hello' };

export const SYSTEMS = {
  // No Python, no udev and no containerd.
  debian12: {
    suite: 'bookworm',
    installed: BASE,
    unpacked: 'busybox-static containerd runc containernetworking-plugins docker-registry etcd-server etcd-client',
    installable: 'hello tree socat ethtool cron cron-daemon-common sensible-utils',
  },
  // ufw is off until it is enabled, and cloud-init until it finds a source of data.
  debian13: { ...trixie, installed: `${BASE} ufw cloud-init` },
  // As on Ubuntu since 25.10. The two come from the next Debian, whose C library they need. firewalld is on.
  'debian13-rust': {
    ...trixie,
    installed: `${BASE} firewalld`,
    afterwards: [
      'sed -n "s/ trixie / forky /p" /etc/apt/sources.list >/etc/apt/sources.list.d/next.list',
      'cp /etc/os-release /debs/os-release',
      'apt-get -qq update',
      'apt-get -qqy install --no-install-recommends sudo-rs rust-coreutils',
      'apt-get clean',
      'cp /debs/os-release /etc/os-release',
      'ln -sf sudo-rs /usr/bin/sudo',
      'for name in $(ls /usr/lib/cargo/bin/coreutils); do ! dpkg -L coreutils | grep -qxF "/usr/bin/$name" || ln -sf coreutils "/usr/bin/$name"; done',
    ],
  },
} satisfies Record<string, Recipe>;

/** The last is only unpacked, and not made from a recipe. */
export type System = keyof typeof SYSTEMS | 'debian13-arm64';
