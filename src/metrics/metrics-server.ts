import { once } from 'node:events';
import http from 'node:http';
import { pipeline } from 'node:stream/promises';
import { Registry } from 'prom-client';
import { KEYED_PROVIDERS_PATH } from '../control-plane/peer-keys.js';
import { messageOf } from '../lib/errors.js';
import type { HostPort } from '../lib/host-port.js';
import type { Logger } from '../lib/logger.js';
import { assertPortFree } from '../lib/ports.js';

export async function startMetricsServer(
  address: HostPort,
  text: () => AsyncIterable<string>,
  isReady: () => boolean,
  keyedProviders: () => string[],
  log: Logger,
): Promise<{ stop(): Promise<void> }> {
  const server = http.createServer((request, response) => {
    const path = request.url?.split('?')[0];
    // The control plane's own probes come here, since a kubelet's gRPC probe cannot speak TLS.
    if (path === '/readyz') return void response.writeHead(isReady() ? 200 : 503).end();
    if (path === '/healthz') return void response.end();
    if (path === KEYED_PROVIDERS_PATH) return void response.end(JSON.stringify(keyedProviders()));
    if (path !== '/metrics') return void response.writeHead(404).end();
    response.setHeader('content-type', Registry.PROMETHEUS_CONTENT_TYPE);
    pipeline(text(), response).catch((error: unknown) =>
      log.warn({ error: messageOf(error) }, 'a scrape failed'),
    );
  });
  await assertPortFree(address, 'METRICS_ADDR');
  await once(server.listen(address), 'listening');
  return {
    async stop() {
      server.close().closeAllConnections();
      await once(server, 'close');
    },
  };
}
