/** A router to shut down, and requests that are under way on it. */
import { served, STRICT } from './manifests.js';
import { Router } from './router.js';
import { until } from './until.js';

const objects = [served('warm'), served('cold'), served('strict', {}, STRICT)];

export async function start(context, { sidecar = false, ...options } = {}) {
  const router = await Router.create({ objects, separateEnvoy: sidecar, ...options });
  context.after(() => router.stop());
  if (sidecar) router.options.args = ['--sidecar-admin-addr', `127.0.0.1:${router.adminPort}`];
  await router.start();
  await router.ready();
  return router;
}

/** Starts a request and waits until its pod has it. */
export async function running(router, name) {
  const reply = router.get(`/${name}?hold`);
  const pod = await until(() => router.executor.podsOf(name).find(({ held }) => held.length > 0));
  return { reply, pod };
}
