#!/bin/sh
# Makes kernel, initrd and disk.raw in the current folder. Runs under fakeroot.
# Usage: make-disk.sh DEBIAN_FOLDER INIT_SCRIPT KEY_FOLDER BUSYBOX_FOR_THIS_MACHINE
set -eu
debian=$1
keys=$3
# Since Debian 13, packages put under /usr what they put under / before.
files=$debian/files
[ -d "$files/lib/modules" ] || files=$files/usr
release=$(ls "$files/lib/modules")

mkdir root
tar -xf "$debian/root.tar" -C root --exclude='./dev/*'
cp -r "$files/lib/modules" root/usr/lib/
cp "$debian/files/boot/config-$release" root/boot/
cp "$debian/files/boot/vmlinuz-$release" kernel
depmod -b root "$release"

mkdir -p initramfs/dev initramfs/root initramfs/modules
cp "$files/bin/busybox" initramfs/busybox
install -m 755 "$2" initramfs/init
order=10
for module in virtio virtio_ring virtio_pci_legacy_dev virtio_pci_modern_dev virtio_pci virtio_blk \
  failover net_failover virtio_net virtio-rng; do
  grep -q "/$module.ko" "root/usr/lib/modules/$release/modules.builtin" ||
    xz -dcf "$(find root/usr/lib/modules -name "$module.ko*")" >"initramfs/modules/$order.ko"
  order=$((order + 1))
done
(cd initramfs && find . | "$4" cpio -o -H newc) >initrd

cd root
rm -f etc/ssh/ssh_host_*
cp "$keys/host_key" etc/ssh/ssh_host_ed25519_key
install -D -m 644 "$keys/id_ed25519.pub" etc/ssh/authorized_keys
cat >etc/ssh/sshd_config.d/lab.conf <<EOF
HostKey /etc/ssh/ssh_host_ed25519_key
AuthorizedKeysFile /etc/ssh/authorized_keys
UsePAM no
EOF
echo 'lab ALL=(ALL) NOPASSWD: ALL' >etc/sudoers.d/lab

# Every guest starts with the same name and with swap on, so that configure-OS has work to do.
echo debian >etc/hostname
printf '127.0.0.1 localhost\n127.0.1.1 debian\n10.0.2.100 registry.lab.test\n' >etc/hosts
rm -f etc/resolv.conf var/lib/dbus/machine-id
: >etc/resolv.conf
: >etc/machine-id
# Not zeros: mkfs.ext4 would store them as holes, which a swap file may not have.
head -c 4M /dev/urandom >swapfile
chmod 600 swapfile
mkswap -q swapfile
echo '/swapfile none swap sw 0 0' >etc/fstab

# eth0 carries SSH and the registry. eth1 joins the guests; nothing answers at its gateway.
cat >etc/systemd/system/lab-network.service <<'EOF'
[Unit]
Before=network.target network-online.target ssh.service
[Service]
Type=oneshot
RemainAfterExit=yes
ExecStart=/bin/sh -ec 'ip address add 10.0.2.15/24 dev eth0; ip link set eth0 up; \
  ip address add $(grep -o "lab.address=[0-9.]*" /proc/cmdline | cut -d= -f2)/24 dev eth1; ip link set eth1 up; \
  ip route add default via 10.77.0.1'
EOF
ln -s ../lab-network.service etc/systemd/system/multi-user.target.wants/
for unit in getty.target systemd-logind.service timers.target e2scrub_reap.service systemd-pstore.service \
  ldconfig.service systemd-journal-catalog-update.service systemd-firstboot.service dev-hugepages.mount \
  sys-kernel-debug.mount sys-kernel-tracing.mount sys-kernel-config.mount sys-fs-fuse-connections.mount \
  modprobe@.service systemd-binfmt.service; do
  ln -sf /dev/null "etc/systemd/system/$unit"
done

mkdir -p srv/apt
cp "$debian"/debs/installable/*.deb srv/apt/
(cd srv/apt && for deb in *.deb; do
  name=$(dpkg-deb -f "$deb" Package).deb
  mv "$deb" "$name"
  dpkg-deb -f "$name"
  printf 'Filename: ./%s\nSize: %s\nSHA256: %s\n\n' "$name" "$(stat -c %s "$name")" "$(sha256sum <"$name" | cut -d' ' -f1)"
done >Packages)
rm -f etc/apt/sources.list.d/*
echo 'deb [trusted=yes] file:/srv/apt ./' >etc/apt/sources.list

cd ..
mkfs.ext4 -q -E lazy_itable_init=0,lazy_journal_init=0 -d root disk.raw 24G
rm -rf root initramfs
