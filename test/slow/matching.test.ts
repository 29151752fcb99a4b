import assert from 'node:assert/strict';
import http from 'node:http';
import { test } from 'node:test';
import { explain } from '../../src/routing/explain/match.js';
import { RouteTable } from '../../src/routing/route-table.js';
import { SpecSource } from '../../src/specs/spec-source.js';
import { capturedLog } from '../support/captured-log.js';
import { tally, times } from '../support/client.js';
import { annotated, fn, trigger } from '../support/manifests.js';
import { Pod } from '../support/pod.js';
import { randomRequests, randomTriggers } from '../support/random-routes.js';
import { startRouter } from '../support/router.js';

const SEED = Number(process.env.SEED ?? 1);
const SET_SIZES = [6, 25, 300];
const REQUESTS = 300;

async function tableIn(folder) {
  const table = new RouteTable({});
  const source = new SpecSource(folder, capturedLog().log);
  let shards;
  await source.start((changes) => (shards = table.apply(changes).shards.public.directory.size));
  await source.stop();
  return { entries: table.entries('public'), shards };
}

function predicted({ outcome }) {
  if (outcome.kind !== 'function') return { status: outcome.status ?? 200 };
  const parameters = Object.entries(outcome.parameters).map(([name, value]) => [name, value.trim()]);
  return {
    status: 200,
    function: outcome.entry.target.backends[0].fn.name,
    path: outcome.upstreamPath,
    parameters: Object.fromEntries(parameters),
  };
}

function observed({ status, json }) {
  if (!json?.pod) return { status };
  const parameters = json.rawHeaders.flatMap((name, at) =>
    at % 2 === 0 && name.startsWith('X-Fission-Params-')
      ? [[name, Buffer.from(json.rawHeaders[at + 1], 'latin1').toString()]]
      : [],
  );
  return {
    status,
    function: json.headers['x-fission-function-name'],
    path: json.path,
    parameters: Object.fromEntries(parameters),
  };
}

for (const useEncodedPath of [false, true]) {
  test(`Envoy does what explain says, on ${useEncodedPath ? 'encoded' : 'decoded'} paths`, async (t) => {
    const functions = times(Math.max(...SET_SIZES), (index) => fn(`f${index}`));
    const router = await startRouter({
      objects: functions,
      env: { USE_ENCODED_PATH: String(useEncodedPath) },
    });
    const pod = await new Pod().listen();
    const agent = new http.Agent({ keepAlive: true });
    t.after(() => Promise.all([router.stop(), pod.close(), agent.destroy()]));
    for (const { metadata } of functions) router.executor.overrides.set(metadata.name, () => pod.address);

    const outcomes = [];
    let mostShards = 0;
    // Each set is larger than the last, so it replaces all of that one's triggers.
    for (const size of SET_SIZES) {
      const seed = SEED * 1000 + size;
      const triggers = randomTriggers(size, seed);
      const marker = trigger('marker', {
        relativeurl: `/${size}`,
        host: 'marker.test',
        methods: ['DELETE'],
        functionref: { type: 'name', name: 'f0' },
      });
      router.write('triggers.yaml', [...triggers, marker]);
      await router.serves(`/${size}`, 200, { method: 'DELETE', headers: { host: 'marker.test' } });
      const { entries, shards } = await tableIn(router.specs);
      mostShards = Math.max(mostShards, shards);

      for (const request of randomRequests(triggers, REQUESTS, seed)) {
        const { method, host, path, headers } = request;
        const reply = await router.get(path, { agent, method, headers: { ...headers, host } });
        const expected = predicted(explain(entries, request, { useEncodedPath }));
        assert.deepEqual({ seed, request, ...observed(reply) }, { seed, request, ...expected });
        outcomes.push(Object.keys(expected.parameters ?? {}).length > 0 ? 'parameters' : expected.status);
      }
    }
    t.diagnostic(`${mostShards} shards; ${JSON.stringify(tally(outcomes))}`);
    assert.ok(mostShards > 2);
    for (const kind of [200, 204, 400, 403, 404, 405, 'parameters'])
      assert.ok(outcomes.includes(kind), `no ${kind}`);
  });
}

test('no spelling of a request reaches a function without meeting its guard', async (t) => {
  const size = Math.max(...SET_SIZES);
  const guards = [{ 'allow-from': '192.0.2.1' }, { 'allow-form': 'mistyped' }, {}];
  const triggers = randomTriggers(size, SEED).map((one, index) => ({
    ...one,
    metadata: { ...one.metadata, ...annotated(guards[index % 3]) },
  }));
  const functions = times(size, (index) => fn(`f${index}`));
  const router = await startRouter({ objects: [...functions, ...triggers] });
  const pod = await new Pod().listen();
  const agent = new http.Agent({ keepAlive: true });
  t.after(() => Promise.all([router.stop(), pod.close(), agent.destroy()]));
  for (const { metadata } of functions) router.executor.overrides.set(metadata.name, () => pod.address);

  const escaped = (path, at) =>
    path.replace(/%..|[a-z/]/g, (text, index) =>
      text.length === 1 && index > 0 && index % 3 === at % 3 ? `%${text.charCodeAt(0).toString(16)}` : text,
    );
  const spellings = [
    (request) => request,
    (request, at) => ({ ...request, path: escaped(request.path, at) }),
    (request) => ({ ...request, path: `http://${request.host}${request.path}` }),
    (request) => ({
      ...request,
      headers: { ...request.headers, upgrade: 'websocket', connection: 'upgrade' },
    }),
    (request) => ({
      ...request,
      headers: {
        ...request.headers,
        'x-fission-envoy-scope': 'internal',
        'x-fission-envoy-sent-target': '/',
        'x-forwarded-for': '192.0.2.1',
      },
    }),
  ];
  const { entries, shards } = await tableIn(router.specs);
  const outcomes = [];
  for (const [at, plain] of randomRequests(triggers, REQUESTS, SEED).entries()) {
    const { outcome } = explain(entries, plain, { useEncodedPath: false });
    const policies = outcome.kind === 'function' && outcome.entry.target.trigger.policies;
    for (const { method, host, path, headers } of spellings.map((spell) => spell(plain, at))) {
      const { status } = await router.get(path, {
        agent: headers?.upgrade ? false : agent,
        method,
        headers: { ...headers, host },
      });
      if (policies && path === plain.path)
        assert.equal(status, policies.fault ? 503 : 403, `${method} ${host}${path}`);
      outcomes.push(status);
    }
  }
  const guardedFunctions = triggers
    .filter((_, index) => index % 3 < 2)
    .map(({ spec }) => spec.functionref.name);
  const reached = pod.requests.map(({ headers }) => headers['x-fission-function-name']);
  assert.deepEqual(
    reached.filter((name) => guardedFunctions.includes(name)),
    [],
  );
  t.diagnostic(`${shards} shards; ${JSON.stringify(tally(outcomes))}`);
  assert.ok(shards > 2 && [200, 403, 503].every((status) => outcomes.includes(status)));
});
