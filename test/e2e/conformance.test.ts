import fs from 'node:fs';
import path from 'node:path';
import { after, test } from 'node:test';
import { isDeepStrictEqual } from 'node:util';
import { readChecks } from '../conformance/checks.js';
import { verify } from '../conformance/verify.js';
import { SECRET } from '../support/executor.js';
import { Router } from '../support/router.js';

let router;
after(() => router?.stop());

async function routerWith(settings) {
  if (isDeepStrictEqual(router?.settings, settings)) return router;
  await router?.stop();
  router = await Router.create();
  const features = path.join(router.folder, 'features');
  fs.writeFileSync(features, btoa(JSON.stringify(settings.features)));
  router.options.env = {
    FISSION_ENVOY_FEATURE_FILE: features,
    FISSION_ENVOY_QUEUE_TIMEOUT: '500ms',
    ...settings.env,
  };
  await router.start();
  await router.ready();
  return Object.assign(router, { settings, secret: SECRET });
}

for (const check of readChecks()) {
  test(check.title, async () => {
    (await routerWith(check.settings)).write('objects.yaml', check.objects);
    await verify(router, check, check.expect);
  });
}
