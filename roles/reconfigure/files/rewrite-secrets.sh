#!/bin/sh
# Writes every Secret again as it is, so that the API server stores it under its first key.
set -eu
secrets=$($KUBECTL get secrets --all-namespaces --output=json)
case $secrets in
*'"kind": "Secret"'*) printf '%s\n' "$secrets" | $KUBECTL replace --validate=false --filename=- >/dev/null ;;
esac
