#!/busybox sh
# The whole initramfs: load the virtio drivers, then hand over to the disk.
/busybox mount -t devtmpfs dev /dev
for module in /modules/*; do /busybox insmod "$module"; done
until /busybox mount -t ext4 -o noatime /dev/vda /root; do /busybox sleep 0.1; done
/busybox umount /dev
exec /busybox switch_root /root /sbin/init
