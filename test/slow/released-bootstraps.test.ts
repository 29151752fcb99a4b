/** An Envoy that is started from the last release's bootstrap file meets this control plane. */
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';
import { ASYNC, callInternal, IN_MEMORY } from '../support/async.js';
import { tally, times } from '../support/client.js';
import { guarded, served, trigger } from '../support/manifests.js';
import { scrapeUntil } from '../support/metrics.js';
import { Router } from '../support/router.js';

for (const protocol of ['delta', 'sotw']) {
  test(`an Envoy with the last release's ${protocol} bootstrap is served`, async (t) => {
    const text = fs.readFileSync(new URL(`../released/bootstrap-${protocol}.json`, import.meta.url), 'utf8');
    function separateEnvoy(bootstrap) {
      for (const field of Object.keys(bootstrap)) delete bootstrap[field];
      Object.assign(
        bootstrap,
        JSON.parse(text.replaceAll('18000', router.xdsPort).replaceAll('19000', router.adminPort)),
      );
    }
    const template = trigger('template', {
      relativeurl: '/l/{word:\\p{L}+}',
      functionref: { name: 'hello' },
    });
    const objects = [
      served('hello'),
      served('strict', { onceOnly: true }),
      template,
      guarded('limited', { 'rate-limit': '1/h' }),
    ];
    const router = await Router.create({ objects, separateEnvoy, env: IN_MEMORY });
    t.after(() => router.stop());
    await router.start();
    await router.ready();

    const replies = await Promise.all([
      ...times(5, () => router.get('/hello?ms=50')),
      ...['/strict', '/l/caf%C3%A9', '/limited'].map((path) => router.get(path)),
      callInternal(router, '/fission-function/hello', { method: 'POST', body: 'x'.repeat(100_000) }),
    ]);
    assert.deepEqual(tally(replies.map(({ status }) => status)), { 200: 9 });
    assert.equal((await router.get('/hello', { headers: ASYNC })).status, 202);

    router.write(
      'more.yaml',
      times(100, (index) => served(`more-${index}`)),
    );
    await router.serves('/more-99');
    assert.equal((await router.get('/limited')).status, 429);
    await scrapeUntil(router, 'fission_function_calls_total', { path: '/hello', code: '200' }, 5);
  });
}
