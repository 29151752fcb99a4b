/** Envoy warns of a field that it will stop reading. It must find none in any golden case. */
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { describe, test } from 'node:test';
import { goldenCases } from '../support/golden.js';
import { Router } from '../support/router.js';

describe('Envoy warns of nothing in the golden case', { concurrency: 2 }, () => {
  for (const { name, specs, env } of goldenCases()) {
    test(name, async (t) => {
      const router = await Router.create({ env: { STATESTORE_DRIVER: 'memory', ...env } });
      t.after(() => router.stop());
      fs.cpSync(specs, router.specs, { recursive: true });
      await router.start();
      await router.ready();
      assert.equal(await router.stat('^runtime\\.deprecated_feature_(use|seen_since_process_start)$'), 0);
      const warnings = router.process.logs.filter(({ source }) => source === 'envoy');
      assert.deepEqual(warnings, []);
    });
  }
});
