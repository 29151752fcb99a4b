/** What Envoy takes only from its command line. deploy/chart and docker-compose.yml give it the same. */
export const ENVOY_FLAGS = [
  '--disable-hot-restart',
  // After a change of settings, a connection keeps the old ones. By default Envoy would let it call on for up to 10 minutes.
  ...['--drain-strategy', 'immediate'],
  ...['--log-level', 'warn'],
  // The access log would otherwise be up to 10 s late.
  ...['--file-flush-interval-msec', '1000'],
];
