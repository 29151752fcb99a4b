# Envoy's liveness probe. It fails if Envoy hangs or is left draining. The image has bash, but no HTTP client.
# Each step has its own timeout, because containerd would kill only this shell and then go on waiting for its children.
admin=$1 public=$2

get() {
  exec 3<>"/dev/tcp/127.0.0.1/$1" && printf 'GET %s HTTP/1.1\r\nHost: probe\r\nConnection: close\r\n\r\n' "$2" >&3 && cat <&3
}
export -f get

# A flood can keep a new connection to the public port waiting, so that port only has to be open. A refusal gives the
# status 1. Envoy's own watchdog ends it if a worker hangs.
timeout 0.5 bash -c ': <>"/dev/tcp/127.0.0.1/$0"' "$public" 2>/dev/null
is_closed=$(($? == 1))

# An Envoy that reads a large table answers nobody. So silence on the admin port is no fault while the public port is
# closed, as it is until Envoy has its first routes.
state=$(timeout 2 bash -c 'get "$0" /ready' "$admin") || ((is_closed)) || exit 1
[[ $state != *DRAINING* ]]
