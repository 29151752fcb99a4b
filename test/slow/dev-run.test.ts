/** `dev -- COMMAND`. */
import assert from 'node:assert/strict';
import { after, test } from 'node:test';
import { send } from '../support/client.js';
import { environment, object, owner, packaged, project } from '../support/dev-project.js';
import { CLI } from '../support/program.js';
import { isRunning } from '../support/scratch.js';
import { until } from '../support/until.js';

const functionref = { type: 'name', name: 'consumer' };
const own = owner(after);
const shop = project(own, {
  'specs/all.yaml': [
    environment('node', 'node-env'),
    packaged('consumer', 'node', {
      literal: "module.exports = async ({ request }) => ({ status: 200, body: 'done ' + request.body });",
    }),
    packaged('pid', 'node', {
      literal: 'module.exports = async () => ({ status: 200, body: [process.pid] });',
    }),
    object('MessageQueueTrigger', 'many', {
      functionref,
      messageQueueType: 'statestore',
      topic: 'many',
      contentType: 'text/plain',
    }),
    object('TimeTrigger', 'often', { cron: '* * * * * *', functionref, subpath: '/often' }),
  ],
});

test('dev -- COMMAND serves on free ports while the command runs, and exits with its code', async () => {
  const script = `curl -s "$FISSION_ROUTER_URL/pid"; echo " $FISSION_ROUTER_URL"; node ${CLI} fire many -d "$0"; exit 7`;
  const results = await Promise.all(
    [['specs'], []].map((dir) => shop.run(['dev', ...dir, '--', 'sh', '-c', script, '--help'])),
  );
  for (const { code, stdout, stderr } of results) {
    const [, pid, port] =
      /^\[(\d+)\] http:\/\/127.0.0.1:(\d+)\ndone --help$/.exec(stdout) ?? assert.fail(stdout + stderr);
    assert.deepEqual([code, isRunning(pid), (await send(port, '/pid')).error], [7, false, 'ECONNREFUSED']);
    assert.doesNotMatch(stderr, /TimeTrigger default\/often fired/);
  }
});

test('a command that is missing or is ended by a signal fails the run', async () => {
  const missing = shop.run(['dev', '--', 'no-such-program']);
  const waiting = shop.start(['dev', '--', 'sh', '-c', 'echo $$; exec sleep 600']);
  own(() => waiting.stop());
  const pid = await until(() => parseInt(waiting.stdout), { timeoutMs: 90_000 });
  assert.deepEqual([await waiting.stop(), isRunning(pid), (await missing).code], [143, false, 127]);
  assert.match((await shop.run(['dev', 'npm', 'test'])).stderr, /Put -- before a command/);
});
