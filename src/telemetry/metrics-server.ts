import { once } from 'node:events';
import http from 'node:http';
import { collectDefaultMetrics, Registry } from 'prom-client';
import type { HostPort } from '../host-port.js';
import { assertPortFree } from '../local/ports.js';

export async function startMetricsServer(address: HostPort): Promise<{ stop(): Promise<void> }> {
  const registry = new Registry();
  collectDefaultMetrics({ register: registry });
  const server = http.createServer((request, response) => {
    if (request.url?.split('?')[0] !== '/metrics') return void response.writeHead(404).end();
    void registry
      .metrics()
      .then((text) => response.writeHead(200, { 'content-type': registry.contentType }).end(text));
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
