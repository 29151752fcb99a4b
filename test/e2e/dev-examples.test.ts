import assert from 'node:assert/strict';
import { test } from 'node:test';
import { send } from '../support/client.js';
import { freePort, startCli } from '../support/program.js';
import { until } from '../support/until.js';

test('dev serves the examples, prints a call that works, and leaves nothing behind', async (context) => {
  const port = await freePort();
  const dev = startCli(['dev', 'examples', '--routerPort', port, '--routerInternalPort', await freePort()]);
  context.after(() => dev.stop('SIGKILL'));
  const [, path] = await until(() => new RegExp(`curl http://127.0.0.1:${port}(\\S+)`).exec(dev.stdout), {
    timeoutMs: 60_000,
  });
  assert.equal((await send(port, path)).status, 200);
  assert.match((await send(port, '/hello')).text, /hello/i);
  assert.deepEqual(
    dev.logs.filter(({ level }) => level !== 'info'),
    [],
  );

  const { pid } = dev.logs.find(({ msg }) => msg === 'Envoy started');
  assert.equal(await dev.stop('SIGINT'), 0);
  assert.throws(() => process.kill(pid, 0), { code: 'ESRCH' });
});
