/** Real servers, which run until their test ends. */
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { send } from './client.js';
import { freePort, Program } from './program.js';
import { scratchFolder } from './scratch.js';
import { until } from './until.js';

export async function startServer(t, command, args, port) {
  const server = new Program(command, args, { PYTHONDONTWRITEBYTECODE: '1' });
  t.after(() => server.stop(command === 'gunicorn' ? 'SIGINT' : 'SIGTERM'));
  await Promise.race([server.exited, until(async () => !server.alive || (await send(port, '/')).status > 0)]);
  assert.ok(server.alive, server.stderr);
  return port;
}

/** `directives` go into the `server` block. */
export async function startNginx(t, directives) {
  const [folder, port] = [scratchFolder(t), await freePort()];
  const temporary = ['client_body', 'proxy', 'fastcgi', 'uwsgi', 'scgi'].map(
    (kind) => `${kind}_temp_path .;`,
  );
  fs.writeFileSync(
    path.join(folder, 'nginx.conf'),
    `daemon off; master_process off; pid pid; events {}
    http {
      access_log off; ${temporary.join(' ')}
      server { listen 127.0.0.1:${port}; ${directives} }
    }`,
  );
  return startServer(t, 'nginx', ['-p', folder, '-c', 'nginx.conf', '-e', 'stderr'], port);
}
