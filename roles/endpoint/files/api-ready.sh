#!/bin/sh
# Written by tsplay. Succeeds if the API server at the URL is ready. One that takes no anonymous requests answers 401.
case $(/usr/bin/curl --disable --silent --globoff --insecure --noproxy '*' --max-time 8 --output /dev/null --write-out '%{http_code}' "$1") in
  200 | 401) ;;
  *) exit 1 ;;
esac
