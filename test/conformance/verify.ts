/** Sends a check's request to a router that has the check's objects, and compares what comes of it. */
import assert from 'node:assert/strict';
import { createHash, createHmac, hkdfSync } from 'node:crypto';
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { WebSocket } from 'ws';
import { send } from '../support/client.js';
import { until } from '../support/until.js';

function signature(secret, method, target, body = '') {
  const key = Buffer.from(hkdfSync('sha256', secret, '', 'fission-internal-v1:router-internal', 32));
  const now = Math.floor(Date.now() / 1000);
  const signed = [method, target, createHash('sha256').update(body).digest('hex'), now - (now % 60)].join(
    '\n',
  );
  return {
    'x-fission-auth-timestamp': now,
    'x-fission-auth-signature': createHmac('sha256', key).update(signed).digest('hex'),
  };
}

async function echoAfterSilence(port, target, silenceMs) {
  const socket = new WebSocket(`ws://127.0.0.1:${port}${target}`);
  const [[{ statusCode, rawHeaders }]] = await Promise.all([once(socket, 'upgrade'), once(socket, 'open')]);
  const outcome = Promise.race([once(socket, 'message'), once(socket, 'close')]);
  await sleep(silenceMs);
  socket.send('still open');
  const [message] = await outcome;
  socket.terminate();
  return { status: statusCode, rawHeaders, text: String(message) };
}

function request({ port, internalPort, secret }, { send: line, headers, body, internal, quietSocketMs }) {
  const [method, target] = line.split(' ');
  if (quietSocketMs) return echoAfterSilence(port, target, quietSocketMs);
  const signed = internal === 'signed' && signature(secret, method, target, body);
  return send(internal ? internalPort : port, target, { method, body, headers: { ...headers, ...signed } });
}

/** A name with capitals must be spelt so on the wire. */
function assertHeaders(rawHeaders, expected = {}) {
  for (const [name, wanted] of Object.entries(expected)) {
    const values = rawHeaders.filter(
      (_, at) => at % 2 === 1 && [rawHeaders[at - 1], rawHeaders[at - 1].toLowerCase()].includes(name),
    );
    if (wanted?.matches) assert.match(values.join('\n'), new RegExp(wanted.matches));
    else assert.deepEqual({ [name]: values }, { [name]: wanted === null ? [] : [wanted] });
  }
}

function assertOutcome(reply, calls, check, expected) {
  assert.equal(reply.status, expected.status ?? 200, `got ${reply.status} ${reply.error ?? reply.text}`);
  assert.equal(Boolean(reply.error), Boolean(expected.cut), `the reply ended in ${reply.error}`);
  assertHeaders(reply.rawHeaders, expected.headers);
  if ('text' in expected) assert.equal(reply.text, expected.text);
  if (expected.json) assert.deepEqual(reply.json, { ...reply.json, ...expected.json });
  assert.deepEqual(
    calls.map(({ name }) => name),
    expected.function ? [check.functions[expected.function]] : [],
  );
  if (expected.path) assert.equal(calls[0].path, expected.path);
  if (expected.sees) assertHeaders(calls[0].rawHeaders, expected.sees);
}

/** `router` has `port`, `internalPort`, `secret` and the fake `executor` that it calls. */
export async function verify(router, check, expected) {
  const { executor } = router;
  if (check.executor) executor.overrides.set(check.functions.a, () => check.executor);
  // The marker is the last object, and lacks GET. With authentication on, no path tells more than 401.
  const inForce = check.settings.features.auth ? 401 : 405;
  await until(async () => (await send(router.port, check.marker)).status === inForce);
  // The two listeners' routes may come into force one after the other.
  if (check.internal && expected.function) {
    const probe = { ...check, send: check.send.replaceAll(check.functions.a, check.functions.b) };
    await until(async () => (await request(router, probe)).status !== 404);
  }
  const takeCalls = () =>
    executor.pods.flatMap(({ name, requests }) => requests.splice(0).map((call) => ({ name, ...call })));
  takeCalls();
  for (const round of ['cold', 'warm']) {
    const reply = await request(router, check);
    try {
      assertOutcome(reply, takeCalls(), check, expected);
    } catch (error) {
      throw new Error(`${round}: ${error.message}`, { cause: error });
    }
  }
}
