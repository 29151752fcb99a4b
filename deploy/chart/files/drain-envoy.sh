# Drains an Envoy that has no control plane in its pod. Its image has bash, but no HTTP client.
port=$1 delay=$2 timeout=$3

admin() {
  exec 3<>"/dev/tcp/127.0.0.1/$port" || exit
  printf '%s %s HTTP/1.1\r\nHost: admin\r\nContent-Length: 0\r\nConnection: close\r\n\r\n' "$1" "$2" >&3
  cat <&3
}

admin POST /healthcheck/fail >/dev/null
sleep "$delay"
admin POST '/drain_listeners?inboundonly' >/dev/null
while ((SECONDS < delay + timeout)); do
  admin GET '/stats?filter=downstream_rq_active' | grep -Eq '^http\.(public|internal)\..*: [1-9]' || break
  sleep 0.2
done
