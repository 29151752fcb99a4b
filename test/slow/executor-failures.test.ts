import assert from 'node:assert/strict';
import { after, test } from 'node:test';
import { tally, times } from '../support/client.js';
import { FakeExecutor } from '../support/executor.js';
import { served, STRICT } from '../support/manifests.js';
import { startRouter } from '../support/router.js';
import { until } from '../support/until.js';

const FAULTS = {
  failing: () => ({ status: 500, body: 'no environment\n' }),
  refusing: () => ({ status: 404, body: 'gone\n' }),
  hanging: () => new Promise(() => {}),
  empty: () => '',
  html: () => '<html>\n<h1>Welcome</h1></html>',
  url: () => 'http://127.0.0.1:1/',
  endless: () => 'a'.repeat(5_000_000),
};
const KINDS = { poolmgr: [{}, {}], strict: [{}, STRICT], newdeploy: [{ type: 'newdeploy' }, {}] };
const cases = Object.keys(FAULTS).flatMap((fault) =>
  Object.keys(KINDS).map((kind) => ({ fault, kind, name: `${fault}-${kind}` })),
);

const router = await startRouter({
  objects: [
    ...cases.map(({ name, kind }) => served(name, { functionTimeout: 1, ...KINDS[kind][0] }, KINDS[kind][1])),
    served('down', { functionTimeout: 1 }),
    ...['flaky', 'warm', 'patient'].map((name) => served(name, { requestsPerPod: 100 })),
  ],
});
const { executor } = router;
after(() => router.stop());

function assertFailedToStart({ status, headers, json }, name) {
  assert.deepEqual(
    [status, headers['content-type'], headers['x-fission-component'], json?.reason],
    [500, 'application/json', 'executor', 'specialization_failed'],
    name,
  );
}

test("a failing, hanging or nonsensical executor gives Fission's error, and is trusted again once it mends", async () => {
  await Promise.all(
    cases.map(async ({ name, fault }) => {
      executor.overrides.set(name, FAULTS[fault]);
      assertFailedToStart(await router.get(`/${name}`), name);
      executor.overrides.delete(name);
      await router.serves(`/${name}`);
    }),
  );
});

test('a passing failure is tried again, by one call however many wait', async () => {
  let failures = 3;
  executor.overrides.set('flaky', (_call, usual) =>
    failures-- > 0 ? { status: 500, body: 'standby\n' } : usual(),
  );
  const replies = await Promise.all(times(50, () => router.get('/flaky')));
  assert.deepEqual(tally(replies.map(({ status }) => status)), { 200: 50 });
  assert.equal(executor.addressCallsFor('flaky').length, 4);
});

test('while the executor is down, warm calls go on and cold ones wait for it until their deadline', async () => {
  await router.get('/warm');
  executor.close();
  const patient = router.get('/patient');
  assertFailedToStart(await router.get('/down'));
  assert.equal((await router.get('/warm')).status, 200);
  await executor.listen();
  assert.equal((await patient).status, 200);
});

test('an executor with another secret is named in the log', async (context) => {
  const stranger = await new FakeExecutor({ secret: 'another' }).listen();
  const other = await startRouter({ objects: served('hello'), executor: stranger });
  context.after(() => other.stop().then(() => stranger.stop()));
  assertFailedToStart(await other.get('/hello'));
  await until(() => other.process.stderr.includes('FISSION_INTERNAL_AUTH_SECRET'));
});
