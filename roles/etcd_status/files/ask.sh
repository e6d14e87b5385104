#!/bin/sh
# Prints one JSON object for each member, or nothing if no member answers.
# It reads etcdctl's plain output, where ids are text: its JSON has them as 64-bit numbers.

ctl() { /usr/local/bin/etcdctl.sh $TIMEOUTS "$@"; }

# An alarm, such as a full database, is no reason to call a member down: the cure may be a rollout.
serving() {
  ctl --endpoints "$1" endpoint health 2>&1 | awk '/^http[^ ]* is (healthy|unhealthy.*Active Alarm)/ { print $1 }' | sort | paste -sd , -
}

! systemctl is-active --quiet etcd || members=$(ctl member list 2>/dev/null)
for endpoint in $ENDPOINTS; do
  [ -n "$members" ] || members=$(ctl --endpoints "$endpoint" member list 2>/dev/null)
done
[ -n "$members" ] || exit 0

voters=$(echo "$members" | awk -F ', ' '$5 != "" && $6 == "false" { print $5 }' | sort | paste -sd , -)
up=$(serving "$voters")
# The first try may have met an election.
[ "$up" = "$voters" ] || up=$(serving "$voters")

# The columns differ between versions, but "is leader" is always the first boolean.
leader=
[ -z "$up" ] || leader=$(ctl --endpoints "$up" endpoint status 2>/dev/null | awk -F ', ' '
  { for (i = 1; i <= NF && $i != "false"; i++) if ($i == "true") { print $2; exit } }')

echo "$members" | awk -F ', ' -v up=",$up," -v leader="$leader" '{
  printf "{\"id\": \"%s\", \"name\": \"%s\", \"peer_url\": \"%s\", \"client_url\": \"%s\", ", $1, $3, $4, $5
  printf "\"learner\": %s, \"serving\": %s, \"leader\": %s}\n", $6,
    ($5 != "" && index(up, "," $5 ",") ? "true" : "false"), ($1 "" == leader "" ? "true" : "false")
}'
