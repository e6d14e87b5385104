#!/bin/sh
# Makes root.tar from packages of another architecture, whose own scripts cannot run here. It does by hand the little
# of their work that a guest needs. Runs under fakeroot.
# Usage: unpack-root.sh FOLDER_OF_PACKAGES
set -eu
mkdir root
for deb in "$1"/base-files_*.deb "$1"/*.deb; do
  dpkg-deb --fsys-tarfile "$deb" | tar -x -C root --keep-directory-symlink --exclude=./usr/share/locale
done
mkdir -p root/var/lib/dpkg/info root/var/lib/dpkg/updates
for deb in "$1"/*.deb; do
  printf '%s\nStatus: install ok installed\n\n' "$(dpkg-deb -f "$deb")"
done >root/var/lib/dpkg/status

cd root
cp usr/share/base-passwd/passwd.master etc/passwd
cp usr/share/base-passwd/group.master etc/group
echo 'sshd:*:900:65534::/run/sshd:/usr/sbin/nologin' >>etc/passwd
cp usr/share/libc-bin/nsswitch.conf usr/share/base-files/profile etc/
cp usr/share/openssh/sshd_config etc/ssh/
mkdir -p etc/systemd/system/multi-user.target.wants
ln -s /usr/lib/systemd/system/ssh.service etc/systemd/system/multi-user.target.wants/
ln -s mawk usr/bin/awk
for name in iptables ip6tables; do
  for suffix in '' -save -restore; do ln -s xtables-nft-multi "usr/sbin/$name$suffix"; done
done
cd ..
tar -cf root.tar -C root .
rm -rf root
