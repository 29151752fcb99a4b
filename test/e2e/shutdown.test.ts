import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { running, start } from '../support/shutdown.js';
import { until } from '../support/until.js';

describe('on SIGTERM', { concurrency: 2 }, () => {
  for (const sidecar of [false, true]) {
    test(`held and running requests finish, slots go back, and Envoy ends (${sidecar ? 'sidecar' : 'child'})`, async (context) => {
      const router = await start(context, { sidecar });
      const { executor } = router;
      await router.get('/warm');
      const calls = [await running(router, 'warm'), await running(router, 'strict')];
      const resume = executor.pause('cold');
      const held = router.get('/cold');
      await until(() => executor.callsFor('cold').length > 0);

      const exited = router.process.stop();
      await until(async () => (await router.get('/readyz')).error === 'ECONNREFUSED');
      resume();
      assert.equal((await held).status, 200);
      assert.ok(router.process.alive);
      for (const { pod, reply } of calls) {
        pod.release();
        assert.equal((await reply).status, 200);
      }
      assert.equal(await exited, 0);
      assert.deepEqual(
        ['warm', 'cold', 'strict'].map((name) => executor.slotsTaken(name)),
        [0, 0, 0],
      );
      if (sidecar) assert.equal(await router.envoy.exited, 0);
      else
        assert.throws(() => process.kill(router.process.logs.find(({ pid }) => pid).pid, 0), {
          code: 'ESRCH',
        });
    });
  }
});
