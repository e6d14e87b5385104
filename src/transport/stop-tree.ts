// What a shell's watcher runs when its input ends: the controller aborted, died or was cut off. The depths are those
// in protocol.ts. Signalling the process group would be shorter, but would end daemons that earlier scripts started.

/** Sets `all`, and `up_PID`, `session_PID` and `born_PID` for each. Without /proc only parents are known. */
const SCAN = `
scan() {
  all=;
  if [ -r /proc/self/stat ]; then
    for f in /proc/[0-9]*; do
      read -r l <$f/stat || continue;
      p=\${l%% *}; set -- \${l##*) };
      case $1$2$4\${20} in [!Z]*[!0-9]*|Z*) continue;; esac;
      all="$all $p"; eval "up_$p=$2 session_$p=$4 born_$p=\${20}";
    done;
  else
    set -- $(ps -A -o pid= -o ppid=);
    while [ $# -gt 1 ]; do all="$all $1"; eval "up_$1=$2"; shift 2; done;
  fi;
}`;

/** Gives each descendant of a process that has a `depth_PID` one too, and lists all those still alive. */
const DESCEND = `
descend() {
  more=1;
  while [ $more ]; do
    more=; tree=; deep=;
    for p in $all; do
      eval "d=\\$depth_$p u=\\$up_$p"; eval "u=\\$depth_$u";
      if [ $p = $me ] || [ $p = $$ ]; then continue; fi;
      if [ -z "$d" ] && [ "$u" ]; then d=$((u + 1)); eval "depth_$p=$d"; more=1; fi;
      [ "$d" ] || continue;
      tree="$tree $p"; [ $d -lt 5 ] || deep="$deep $p";
    done;
  done;
}`;

/** Adds the processes of this session that have lost their parent and are younger than the running script. */
const ADOPT = `
adopt() {
  eval "since=\\$born_$1 own=\\$session_$1";
  [ "$since" ] || return;
  for p in $all; do
    eval "s=\\$session_$p b=\\$born_$p u=\\$up_$p"; eval "u=\\$session_$u";
    if [ $s = $own ] && [ "$u" != $own ] && [ $((b > since || b == since && p > $1)) = 1 ]; then
      eval "depth_$p=5";
    fi;
  done;
}`;

/**
 * The tree is frozen first, or a process forked during the scan would escape. TERM then lets traps remove temporary
 * files. What is left after two seconds is killed, the relays aside.
 */
const STOP = `
eval "depth_$$=0"; scan; trap '' USR1; descend;
for round in 1 2 3 4 5 6 7 8; do
  frozen=$tree; kill -STOP $tree; scan; descend; [ "$tree" != "$frozen" ] || break;
done;
for script in $deep; do
  eval "d=\\$depth_$script"; if [ $d = 5 ]; then adopt $script; descend; break; fi;
done;
kill $tree; kill -CONT $tree;
for pause in 0.02 0.08 0.4 0.5 1; do
  [ "$deep" ] || break;
  sleep $pause || sleep 1; scan; descend;
done;
[ -z "$deep" ] || kill -9 $deep`;

export const STOP_TREE = [SCAN, DESCEND, ADOPT, STOP].join(';').replace(/\s*\n\s*/g, ' ');
