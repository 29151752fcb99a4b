import assert from 'node:assert/strict';
import { test } from 'node:test';
import { fn, trigger } from '../support/manifests.js';
import { runCli } from '../support/program.js';
import { startRouter } from '../support/router.js';

/** Each has a function of its own name, which tells who won. */
const TRIGGERS = {
  user: { relativeurl: '/users/{id:[0-9]+}' },
  named: { relativeurl: '/users/{name}/posts/{post}', methods: ['GET', 'POST'] },
  files: { prefix: '/files' },
  kept: { prefix: '/files/kept/', keepPrefix: true },
  hosted: { prefix: '/files', host: 'a.test' },
  shared: { relativeurl: '/shared', corsConfig: { allowOrigins: ['https://app.test'] } },
};
const preflight = (origin) => ({ origin, 'access-control-request-method': 'GET' });
const REQUESTS = [
  ['GET', '/users/7?x=%20', 'user'],
  ['GET', '/users/7/', 404],
  ['PUT', '/users/7', 405],
  ['POST', '/users/A%20B/posts/9', 'named'],
  ['GET', '/files/a%2Fb/../c', 'files'],
  ['GET', '/files/kept/x?y', 'kept'],
  ['GET', '/files/kept/x', 'hosted', { host: 'A.test:8080' }],
  ['GET', '/files/%zz', 400],
  ['OPTIONS', '/shared', 204, preflight('https://app.test')],
  ['OPTIONS', '/shared', 403, preflight('https://other.test')],
  ['GET', '/orphan', 404],
];

const parametersIn = (headers) =>
  Object.entries(headers)
    .map(([name, value]) => `${name.toLowerCase()}: ${value}`)
    .filter((line) => line.startsWith('x-fission-params-'))
    .sort();

test('explain says what Envoy does', async (t) => {
  const objects = Object.entries(TRIGGERS).flatMap(([name, spec]) => [fn(name), trigger(name, spec)]);
  const router = await startRouter({ objects: [...objects, trigger('orphan')] });
  t.after(() => router.stop());

  for (const [method, target, expected, headers = {}] of REQUESTS) {
    await t.test(`${method} ${target}: ${expected}`, async () => {
      const flags = Object.entries(headers).flatMap(([name, value]) => ['-H', `${name}: ${value}`]);
      const url = `http://127.0.0.1:${router.port}${target}`;
      const { stdout } = await runCli(['explain', method, url, ...flags, '--specs', router.specs, '--json']);
      const said = JSON.parse(stdout);
      const reply = await router.get(target, { method, headers });
      if (typeof expected === 'number')
        return assert.deepEqual([said.status, reply.status], [expected, expected]);

      const pod = router.executor.pods.find(({ address }) => address === reply.json.pod);
      assert.deepEqual([said.route.name, pod.name], [`default/${expected}`, expected]);
      assert.equal(said.upstreamPath, reply.json.path);
      assert.deepEqual(parametersIn(said.parameters), parametersIn(reply.json.headers));
    });
  }
});
