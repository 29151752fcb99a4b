import fs from 'node:fs';
import path from 'node:path';
import { send, times } from '../test/support/client.js';
import { freePort } from '../test/support/program.js';
import { until } from '../test/support/until.js';
import { kill, launch } from './processes.js';

export type Backend = Awaited<ReturnType<typeof startBackend>>;

/** All of 127.0.0.0/8 is loopback, so each pod can have an address of its own. */
export const podHosts = (count: number): string[] =>
  times(count, (index) => `127.1.${Math.floor(index / 250)}.${(index % 250) + 1}`);

/** One nginx that plays this many pods. It answers with the name of the function that the router chose. */
export async function startBackend(folder: string, pods: number) {
  const [hosts, port] = [podHosts(pods), await freePort()];
  const temporary = ['client_body', 'proxy', 'fastcgi', 'uwsgi', 'scgi'];
  const config = `
    daemon off;
    master_process off;
    pid nginx.pid;
    events { worker_connections ${2 * pods + 2048}; }
    http {
      access_log off;
      keepalive_requests 1000000000;
      keepalive_timeout 1h;
      ${temporary.map((kind) => `${kind}_temp_path .;`).join('\n')}
      server {
        ${hosts.map((host) => `listen ${host}:${port};`).join('\n')}
        return 200 "$http_x_fission_function_name";
      }
    }`;
  fs.writeFileSync(path.join(folder, 'nginx.conf'), config);
  const nginx = launch(['nginx', '-p', folder, '-c', 'nginx.conf', '-e', 'stderr']);
  await until(async () => !nginx.running || (await send(port, '/', { host: hosts[0] })).status === 200);
  if (!nginx.running) throw new Error(`nginx ${await nginx.ended}:\n${nginx.lastOutput}`);
  return { hosts, port, stop: () => kill(nginx) };
}
