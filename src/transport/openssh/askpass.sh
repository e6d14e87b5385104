#!/bin/sh
# ssh runs this with a question, and reads the answer from it. The question goes to tsplay on the standard error that
# ssh has from it, and the answer comes back through a pipe in a folder that only this user can enter.
kind=${SSH_ASKPASS_PROMPT:-ask}
pipe=$TSPLAY_ASKPASS/$$
if [ "$kind" != none ]; then mkfifo -m 600 "$pipe" && exec 3<>"$pipe" || exit; fi
printf '\n%s %s %s %s\n' "$TSPLAY_ASKPASS" "$$:$PPID" "$kind" "$(printf %s "$1" | tr '\r\n' ' \036')" >&2
if [ "$kind" != none ]; then IFS= read -r answer <&3 && printf '%s\n' "$answer"; fi
