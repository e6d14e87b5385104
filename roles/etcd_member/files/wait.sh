#!/bin/sh
# Waits until the local member answers a read that needs the quorum, which also shows that it has caught up.
# If it does not, prints why and the end of its log.

give_up() {
  echo "$1"
  # etcd logs the value of each variable that it reads.
  journalctl --unit etcd --lines 40 --output cat | grep -v 'environment variable' | tail -n 8 | cut -c 1-500
  exit 1
}

deadline=$(($(date +%s) + SECONDS_ALLOWED))
while [ "$(systemctl show --property SubState --value etcd)" = running ]; do
  # A learner refuses the read, and can do so only once it has joined.
  case $(/usr/local/bin/etcdctl.sh $TIMEOUTS endpoint health 2>&1) in
    *' is healthy'* | *'Active Alarm'* | *'not supported for learner'*) exit 0 ;;
  esac
  [ "$(date +%s)" -lt "$deadline" ] || give_up "It did not serve within $SECONDS_ALLOWED seconds. Its log ends:"
  sleep 1
done
give_up "It exited. Its log ends:"
