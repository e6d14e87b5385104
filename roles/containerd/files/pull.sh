#!/bin/sh
# Pulls each word of IMAGES through CRI, as the kubelet would, within TIMEOUT seconds each.
# ctr would not use the credentials in config.toml, and a host may have no crictl, so curl makes the gRPC call.
set -uf

command -v curl >/dev/null || { echo 'registry_check_images needs curl on the host' >&2; exit 1; }

byte() { printf "\\$(printf %03o "$1")"; }
# Protobuf's field 1, and its length in two bytes.
field() { byte 10; byte $(($1 % 128 + 128)); byte $(($1 / 128)); }
# One gRPC frame with PullImageRequest{image: ImageSpec{image}}.
request() {
  size=$((${#1} + 6))
  for value in 0 0 0 $((size / 256)) $((size % 256)); do byte $value; done
  field $((${#1} + 3))
  field ${#1}
  printf %s "$1"
}

for image in $IMAGES; do
  answer=$(request "$image" | curl --disable --silent --show-error --noproxy '*' --max-time "$TIMEOUT" \
    --http2-prior-knowledge --unix-socket "$SOCKET" --header 'Content-Type: application/grpc' --header 'TE: trailers' \
    --data-binary @- --dump-header - --output /dev/null http://localhost/runtime.v1.ImageService/PullImage 2>&1 | tr -d '\r')
  case $answer in *'grpc-status: 0'*) continue ;; esac
  echo "$image could not be pulled: ${answer##*grpc-message: }" >&2
  exit 1
done
