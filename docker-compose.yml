# docker compose up --build, then: curl localhost:8888/hello
name: fission-envoy

x-confined: &confined
  user: '10001:10001'
  read_only: true
  cap_drop: [ALL]
  security_opt: ['no-new-privileges:true']

services:
  bootstrap:
    <<: *confined
    build: .
    command: >-
      bootstrap --xds-addr 127.0.0.1:18000 --envoy-admin-addr 127.0.0.1:19000
      --output /run/fission-envoy/bootstrap.json
    network_mode: none
    volumes: ['bootstrap:/run/fission-envoy']

  envoy:
    <<: *confined
    image: envoyproxy/envoy:v1.40.0
    entrypoint: [envoy]
    command: >-
      --config-path /run/fission-envoy/bootstrap.json --concurrency 1 --disable-hot-restart --drain-strategy immediate
      --log-level warn --file-flush-interval-msec 1000
    depends_on:
      bootstrap: { condition: service_completed_successfully }
    ports: ['127.0.0.1:8888:8888', '127.0.0.1:8080:8080']
    volumes: ['bootstrap:/run/fission-envoy:ro']

  # It also runs the examples' functions. Since it joins Envoy's network, Compose stops it before Envoy.
  control-plane:
    <<: *confined
    build: .
    command: supervise -- dev /specs --no-envoy --xds-addr 127.0.0.1:18000 --sidecar-admin-addr 127.0.0.1:19000
    environment:
      FISSION_ENVOY_HOST: 0.0.0.0
      METRICS_ADDR: 0.0.0.0:8080
    init: true
    network_mode: service:envoy
    stop_grace_period: 40s
    tmpfs: [/tmp]
    volumes: ['./examples:/specs:ro']

volumes:
  bootstrap:
