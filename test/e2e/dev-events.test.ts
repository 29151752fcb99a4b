/** Topics, `fire` and `--timers`. */
import assert from 'node:assert/strict';
import { after, before, test } from 'node:test';
import { deriveKey, signedHeaders } from '../../src/fission/signing.js';
import { send } from '../support/client.js';
import { environment, object, owner, packaged, project } from '../support/dev-project.js';
import { until } from '../support/until.js';

/** It logs each call, and answers with the status that the message begins with. */
const CONSUMER = `module.exports = async ({ request: { headers, body, path } }) => {
  const text = typeof body === 'object' && !Buffer.isBuffer(body) ? JSON.stringify(body) : String(body ?? '');
  console.log('call ' + JSON.stringify({ headers, text, path }));
  return { status: parseInt(text) || 200, headers: { 'content-type': 'text/done' }, body: 'done ' + text };
};`;
const functionref = { type: 'name', name: 'consumer' };
const queue = (name, messageQueueType, spec = {}) =>
  object('MessageQueueTrigger', name, {
    functionref,
    messageQueueType,
    topic: name,
    contentType: 'text/plain',
    ...spec,
  });
const chained = (name, type, spec = {}) => [
  queue(name, type, { respTopic: `${name}-out`, errorTopic: `${name}-errors`, maxRetries: 1, ...spec }),
  queue(`${name}-out`, type),
  queue(`${name}-errors`, type),
];

const own = owner(after);
const shop = project(own, {
  'specs/all.yaml': [
    environment('node', 'node-env'),
    packaged('consumer', 'node', { literal: CONSUMER, requestsPerPod: 100 }),
    chained('orders', 'statestore'),
    chained('kafka', 'kafka'),
    chained('rabbit', 'rabbitmq', { mqtkind: 'keda' }),
    queue('audit', 'statestore', { topic: 'many' }),
    queue('many', 'statestore'),
    object('TimeTrigger', 'often', { cron: '* * * * * *', functionref, subpath: '/often' }),
    object('TimeTrigger', 'never', { cron: '0 0 30 2 *', functionref, subpath: '/never' }),
    object('TimeTrigger', 'bad', { cron: 'daily', functionref }),
  ],
});
const SECRET = { FISSION_INTERNAL_AUTH_SECRET: 'shared' };
let dev;
before(async () => (dev = await shop.dev(['--timers'], SECRET)));

const calls = () =>
  dev.program.logs.flatMap(({ msg }) => (msg.startsWith('call ') ? JSON.parse(msg.slice(5)) : []));
const callsOn = (topic) =>
  calls().filter(({ headers }) => (headers['x-fission-mqtrigger-topic'] ?? headers['keda-topic']) === topic);
const fire = (args, input?) =>
  shop.run(['fire', ...args, '--routerInternalPort', dev.internalPort], SECRET, input);

function admin(method, target, body = '', headers = {}) {
  const signature = signedHeaders(deriveKey('shared', 'router-internal'), { method, target, body });
  return send(dev.internalPort, target, { method, body, headers: { ...headers, ...signature } });
}

async function publish(topic, body, { mqtype = 'statestore', headers = {} } = {}) {
  const target = `/v1/eventing/topic/publish?namespace=default&topic=${topic}&mqtype=${mqtype}`;
  assert.equal((await admin('POST', target, body, headers)).text.trim(), '{"published":true}');
}

test("publishing runs a topic's trigger with Fission's headers, and its answer goes to the response topic", async () => {
  await publish('orders', '201 made', { headers: { 'content-type': 'text/csv' } });
  const answered = await until(() => callsOn('orders-out')[0]);
  const [{ headers, text }] = callsOn('orders');
  assert.deepEqual(
    [
      text,
      headers['content-type'],
      headers['x-fission-mqtrigger-resptopic'],
      headers['x-fission-mqtrigger-errortopic'],
    ],
    ['201 made', 'text/csv', 'orders-out', 'orders-errors'],
  );
  assert.deepEqual(
    [answered.text, answered.headers['content-type']],
    ['done 201 made', 'text/done; charset=utf-8'],
  );
  const { json } = await admin('GET', '/v1/eventing/topic/peek?namespace=default&topic=orders-out');
  assert.equal(atob(json.events[0].payload), 'done 201 made');
});

test('a message that fails is retried, goes to the error topic, and does not hold up the next', async () => {
  await publish('orders', '500');
  await publish('orders', 'next');
  await until(() => callsOn('orders-out').length === 2 && callsOn('orders-errors').length === 1);
  assert.deepEqual(
    callsOn('orders')
      .slice(1)
      .map(({ text }) => text),
    ['500', '500', 'next'],
  );
  assert.equal(callsOn('orders-errors')[0].text, '500');
});

test('every trigger of a topic gets every message in order', async () => {
  const sent = Array.from({ length: 110 }, (_, index) => `m${index}`);
  for (const body of sent) await publish('many', body);
  await until(() => callsOn('many').length === 2 * sent.length, { timeoutMs: 90_000 });
  assert.deepEqual([...new Set(callsOn('many').map(({ text }) => text))], sent);
  assert.deepEqual(
    callsOn('many')
      .map(({ text }) => text)
      .sort(),
    [...sent, ...sent].sort(),
  );
});

test("dev stands in for a broker, with the rules of that broker's consumer", async () => {
  await publish('kafka', 'not for the broker');
  await publish('kafka', '201', { mqtype: 'kafka' });
  assert.equal((await until(() => callsOn('kafka-errors')[0])).text, 'request returned failure: 201');
  assert.deepEqual(
    callsOn('kafka').map(({ text }) => text),
    ['201', '201'],
  );
});

test("fire sends a flag's text or standard input to a broker's trigger, and publishes what follows", async () => {
  const good = await fire(['rabbit', '--data', '{"n":1}', '--content-type', 'application/json']);
  assert.deepEqual([good.code, good.stdout], [0, 'done {"n":1}']);
  assert.equal((await until(() => callsOn('rabbit-out')[0])).text, 'done {"n":1}');
  assert.equal(callsOn('rabbit')[0].headers['keda-source-name'], 'rabbit');

  const bad = await fire(['rabbit'], '503 é\x1b');
  assert.deepEqual([bad.code, bad.stdout], [1, 'done 503 é\x1b']);
  const report = JSON.parse((await until(() => callsOn('rabbit-errors')[0])).text);
  assert.deepEqual(
    [report.FunctionHTTPRequest.Message, report.FunctionHTTPResponse.StatusCode],
    ['503 é\x1b', 503],
  );
  assert.match((await fire(['bad'])).stderr, /TimeTrigger default\/bad: spec.cron is not a schedule/);
});

test('--timers fires a TimeTrigger on its schedule, and follows edits', async () => {
  const fired = (path) => calls().filter((call) => call.path === path);
  await until(() => fired('/often').length >= 2);
  assert.equal(fired('/often')[0].headers['x-fission-timer-name'], 'often');
  shop.write('specs/new.yaml', [
    object('TimeTrigger', 'new', { cron: '@every 1s', functionref, subpath: '/new' }),
  ]);
  await until(() => fired('/new').length > 0);
  assert.deepEqual(fired('/never'), []);
});
