import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { describe, test } from 'node:test';
import { startLocalExecutor } from '../../src/dev/executor/local-executor.js';
import { Project } from '../../src/dev/project/project.js';
import { deriveKey, signedHeaders } from '../../src/fission/signing.js';
import { capturedLog } from '../support/captured-log.js';
import { send } from '../support/client.js';
import { isRunning, scratchFolder } from '../support/scratch.js';
import { until } from '../support/until.js';

const SECRET = 'test secret';
const SERVER = `node -e "console.log('up'); require('http').createServer((_, r) => r.end(String(process.pid))).listen(process.env.PORT, process.env.HOST)"`;
const [GET, ENSURE] = ['getServiceForFunction', 'ensureCapacity'];

function fn(spec = {}, command = SERVER, generation = 1) {
  const annotations = { 'fission-envoy.io/command': command };
  return { metadata: { name: 'f', uid: 'u', resourceVersion: '1', generation, annotations }, spec };
}

async function post(url, name, payload, { secret = SECRET, nowMs, signal } = {}) {
  const request = { method: 'POST', target: `/v2/${name}`, body: JSON.stringify(payload) };
  const headers = secret ? signedHeaders(deriveKey(secret, 'executor'), request, nowMs) : {};
  const response = await fetch(url + request.target, { ...request, headers, signal });
  return { status: response.status, text: await response.text() };
}

const pidAt = async (address) => Number(await (await fetch(`http://${address}`)).text());

async function executor(t, options = {}) {
  const folder = scratchFolder(t);
  const { log, records } = capturedLog();
  const { url, stop } = await startLocalExecutor(
    { project: new Project(folder, options), secret: SECRET },
    log,
  );
  t.after(stop);
  const call = (...args) => post(url, ...args);
  const get = async (body) => {
    const { status, text } = await call(GET, body);
    assert.equal(status, 200, text);
    return text;
  };
  const untap = (FnMetadata, ServiceURL) =>
    call('unTapService', { FnMetadata, FnExecutorType: 'poolmgr', ServiceURL });
  const tap = async (address) =>
    (await call('tapServices', [{ FnExecutorType: 'poolmgr', ServiceURL: `http://${address}` }])).status;
  return { folder, records, stop, call, get, untap, tap };
}

describe('the local executor', { concurrency: 2 }, () => {
  test('runs nothing for a call that is unsigned, wrongly signed or stale', async (t) => {
    const { call, get, folder } = await executor(t);
    const body = fn({}, `echo ran >> mark; ${SERVER}`);
    for (const options of [{ secret: '' }, { secret: 'other' }, { nowMs: Date.now() - 120_000 }])
      assert.deepEqual(await call(GET, body, options), { status: 401, text: '' });
    await get(body);
    assert.equal(fs.readFileSync(path.join(folder, 'mark'), 'utf8'), 'ran\n');
  });

  test('fills pods to requestsPerPod, stops at concurrency, and frees a slot only for an exact untap', async (t) => {
    const { call, get, untap } = await executor(t);
    const body = fn({ requestsPerPod: 2, concurrency: 2 });
    const [a, alsoA, b, alsoB] = (await Promise.all([1, 2, 3, 4].map(() => get(body)))).sort();
    assert.deepEqual([alsoA, alsoB, a === b], [a, b, false]);
    await untap({ ...body.metadata, resourceVersion: '2' }, a);
    await untap(body.metadata, `http://${a}`);
    assert.equal((await call(GET, body)).status, 429);
    await untap(body.metadata, b);
    assert.equal((await call(ENSURE, { function: body })).status, 429);
    assert.equal(await get(body), b);
    assert.ok(![a, b].includes(await get(fn(body.spec, SERVER, 2))));
  });

  test('never reuses a pod for ensureCapacity or onceOnly', async (t) => {
    const { call, get } = await executor(t);
    const roomy = fn({ requestsPerPod: 9 });
    const first = await get(roomy);
    const second = await call(ENSURE, { function: roomy });
    assert.deepEqual([second.status, second.text === first], [200, false]);
    const once = fn({ onceOnly: true, requestsPerPod: 9, concurrency: 1 }, SERVER, 2);
    assert.notEqual(await get(once), await get(once));
  });

  test('gives a newdeploy function one process, and refuses the poolmgr calls for it', async (t) => {
    const { call, get } = await executor(t);
    const body = fn({ InvokeStrategy: { ExecutionStrategy: { ExecutorType: 'newdeploy' } } });
    assert.equal(new Set(await Promise.all([get(body), get(body), get(body)])).size, 1);
    for (const bad of [{ function: body }, {}, null]) assert.equal((await call(ENSURE, bad)).status, 400);
    assert.equal((await call('unTapService', { FnExecutorType: 'newdeploy', ServiceURL: 'x' })).status, 400);
  });

  test('reaps an idle pod, but not one that is held or tapped', async (t) => {
    const { get, untap, tap } = await executor(t);
    const body = fn({ idletimeout: 2 });
    const [held, tapped] = await Promise.all([get(body), get(body)]);
    const idle = await get(body);
    const pid = await pidAt(idle);
    await tap(tapped);
    for (const address of [tapped, idle]) await untap(body.metadata, address);
    await until(async () => (await tap(tapped)) !== 200 || !isRunning(pid), { pauseMs: 100 });
    assert.deepEqual([await tap(held), await tap(tapped), await tap(idle)], [200, 200, 404]);
  });

  test('takes negative counts, and reaps at once for an idletimeout of 0', async (t) => {
    const { get, untap, tap } = await executor(t);
    const body = fn({ concurrency: -1, retainPods: -1, idletimeout: 0 });
    const ExecutionStrategy = { ExecutorType: 'newdeploy' };
    const service = fn({ idletimeout: 0, InvokeStrategy: { ExecutionStrategy } }, SERVER, 2);
    const [held, idle] = await Promise.all([get(body), get(body)]);
    const shared = await get({ ...service, metadata: { ...service.metadata, uid: 'other' } });
    await untap(body.metadata, idle);
    await until(async () => (await tap(idle)) === 404, { pauseMs: 300 });
    // Nothing holds a newdeploy pod, so it is given time for a tap to come.
    assert.ok(isRunning(await pidAt(held)) && isRunning(await pidAt(shared)));
  });

  test('retains pods of the newest generation only', async (t) => {
    const { get, untap, tap } = await executor(t);
    const [older, newer] = [1, 2].map((generation) =>
      fn({ idletimeout: 1, retainPods: 1 }, SERVER, generation),
    );
    const outdated = await get(older);
    const pid = await pidAt(outdated);
    const retained = await get(newer);
    await tap(outdated);
    await untap(newer.metadata, retained);
    await untap(older.metadata, outdated);
    await until(() => !isRunning(pid), { pauseMs: 100 });
    assert.equal(await tap(retained), 200);
  });

  test('replaces a process that dies, and relays output under the name of its function', async (t) => {
    const { get, records } = await executor(t);
    const address = await get(fn({ concurrency: 1 }));
    const pid = await pidAt(address);
    process.kill(pid, 'SIGKILL');
    await until(() => records.some(({ msg }) => /^The pod (was killed|exited)/.test(msg)));
    assert.ok(![pid, NaN].includes(await pidAt(address)));
    assert.equal(records.find(({ msg }) => msg === 'up').function, 'default/f');
  });

  test('says why a command does not answer', async (t) => {
    const { get } = await executor(t);
    const call = async (body) => send(new URL(`http://${await get(body)}`).port, '/');
    const exited = await call(fn({}, 'echo broken >&2; exit 3'));
    assert.match(exited.text, /default\/f exited with code 3 before it listened.*\nbroken/);
    const silent = await call(fn({ functionTimeout: 1 }, 'echo $$; exec sleep 600'));
    assert.match(silent.text, /did not listen on \$PORT .* within 1 s/);
    assert.deepEqual([exited.status, silent.status], [500, 500]);
    await until(() => !isRunning(/(\d+)\n$/.exec(silent.text)[1]));
  });

  test('gives a process a port that neither the kernel nor a person would choose for another program', async (t) => {
    const { get } = await executor(t);
    const port = await pidAt(await get(fn({}, SERVER.replace('process.pid', 'process.env.PORT'))));
    assert.ok(port >= 49_152, `${port} is not among the dynamic ports`);
    const [first, last] = fs.readFileSync('/proc/sys/net/ipv4/ip_local_port_range', 'utf8').match(/\d+/g);
    assert.ok(+port < +first || +port > +last, `${port} is within ${first} to ${last}`);
  });

  test('stops a starting pod when its caller leaves', async (t) => {
    const { call, records } = await executor(t);
    const caller = new AbortController();
    const answer = call(GET, fn({}, 'echo $$; exec sleep 600'), { signal: caller.signal });
    const pid = await until(() => Number(records[0].msg));
    caller.abort();
    await assert.rejects(answer);
    await until(() => !isRunning(pid));
  });

  test('echoes for a Function without code, if it is asked to', async (t) => {
    const { get } = await executor(t, { echo: true });
    const response = await fetch(`http://${await get(fn({}, null))}/a?b`, {
      method: 'PUT',
      headers: { x: 'y' },
      body: 'é',
    });
    const { note, method, path, headers, body } = await response.json();
    assert.deepEqual([method, path, headers.x, body], ['PUT', '/a?b', 'y', 'é']);
    assert.match(note, /default\/f answers with an echo, because it names no Package/);
  });

  test("ends a command's own children when it stops", async (t) => {
    const { get, stop } = await executor(t);
    const pid = await pidAt(await get(fn({}, `${SERVER} & wait`)));
    await stop();
    await until(() => !isRunning(pid));
  });

  test('leaves no pod behind when it is killed', async (t) => {
    const program = `
      const { startLocalExecutor } = await import('./dist/dev/executor/local-executor.js');
      const { Project } = await import('./dist/dev/project/project.js');
      const { pino } = await import('pino');
      console.log((await startLocalExecutor({ project: new Project('.'), secret: '${SECRET}' }, pino({ enabled: false }))).url);`;
    const owner = spawn(process.execPath, ['--input-type=module', '-e', program]);
    t.after(() => owner.kill());
    const url = await until(() => owner.stdout.read()?.toString().trim());
    const pid = await pidAt((await post(url, GET, fn({}, `${SERVER} & wait`))).text);
    assert.ok(isRunning(pid));
    owner.kill('SIGKILL');
    await until(() => !isRunning(pid));
  });
});
