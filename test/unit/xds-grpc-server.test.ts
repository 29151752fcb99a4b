import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { copyFileSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import http2 from 'node:http2';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { test } from 'node:test';
import { promisify } from 'node:util';
import { credentials, status } from '@grpc/grpc-js';
import { pino } from 'pino';
import { startGrpcServer } from '../../src/xds/grpc-server.js';
import { encode, serviceDefinition } from '../../src/xds/protobuf.js';
import { until } from '../support/until.js';
import { grpcClient } from '../support/xds-client.js';

const { Check, Watch } = serviceDefinition('grpc.health.v1.Health');
const LOOPBACK = { host: '127.0.0.1', port: 0 };

async function start(t, options = {}, services = []) {
  const logged = [];
  const log = pino({}, { write: (line) => logged.push(JSON.parse(line).msg) });
  const server = await startGrpcServer({ address: LOOPBACK, insecure: false, ...options }, services, log);
  t.after(() => server.stop());
  return { ...server, logged };
}

async function check(client, service = '') {
  const request = promisify(client.makeUnaryRequest.bind(client));
  return (await request(Check.path, Check.requestSerialize, Check.responseDeserialize, { service })).status;
}

/** Self-signed, so each certificate is its own authority. */
function makeCertificates(t, names) {
  const folder = mkdtempSync(path.join(tmpdir(), 'xds-tls-'));
  t.after(() => rmSync(folder, { recursive: true }));
  for (const name of names) {
    const key = `-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout ${name}.key`;
    const subject = `-subj /CN=${name} -addext subjectAltName=DNS:localhost`;
    const command = `req -x509 ${key} ${subject} -out ${name}.crt`;
    execFileSync('openssl', command.split(' '), { cwd: folder, stdio: 'pipe' });
  }
  return (name) => path.join(folder, name);
}

test('health follows setServing, by Check and by Watch', async (t) => {
  const server = await start(t);
  const client = grpcClient(t, server.address);
  const watch = client.makeServerStreamRequest(
    Watch.path,
    Watch.requestSerialize,
    Watch.responseDeserialize,
    {},
  );
  const seen = [];
  watch.on('data', (response) => seen.push(response.status));
  await once(watch, 'data');
  assert.equal(await check(client), 'NOT_SERVING');
  server.setServing(true);
  assert.equal(await check(client), 'SERVING');
  await assert.rejects(check(client, 'other'), { code: status.NOT_FOUND });
  await Promise.all([once(watch, 'end'), server.stop()]);
  assert.deepEqual(seen, ['NOT_SERVING', 'SERVING', 'NOT_SERVING']);
});

test('a busy port says what to do', async (t) => {
  const { address } = await start(t);
  await assert.rejects(start(t, { address }), { name: 'UserError', message: /already in use.*--xds-addr/ });
});

test('an address beyond loopback needs TLS or the insecure flag', async (t) => {
  for (const host of ['0.0.0.0', '::']) {
    const refusal = { name: 'UserError', message: /--xds-cert.*--xds-insecure/ };
    await assert.rejects(start(t, { address: { host, port: 0 } }), refusal);
  }
  const { logged } = await start(t, { address: { host: '0.0.0.0', port: 0 }, insecure: true });
  assert.match(logged[0], /plain text/);
});

test('mutual TLS admits only known clients, and follows the files as they rotate', async (t) => {
  const file = makeCertificates(t, ['server', 'client', 'next-server', 'next-client']);
  const tls = { certFile: file('tls.crt'), keyFile: file('tls.key'), caFile: file('ca.crt') };
  copyFileSync(file('server.crt'), tls.certFile);
  copyFileSync(file('server.key'), tls.keyFile);
  copyFileSync(file('client.crt'), tls.caFile);
  const { address, logged } = await start(t, { tls });
  const connect = (server, client) => {
    const names = [`${server}.crt`, ...(client ? [`${client}.key`, `${client}.crt`] : [])];
    return check(
      grpcClient(t, address, credentials.createSsl(...names.map((name) => readFileSync(file(name))))),
    );
  };
  const refused = { code: status.UNAVAILABLE };
  assert.equal(await connect('server', 'client'), 'NOT_SERVING');
  await assert.rejects(connect('server'), refused);
  await assert.rejects(connect('server', 'next-client'), refused);
  await assert.rejects(check(grpcClient(t, address)), refused);

  copyFileSync(file('next-server.crt'), tls.certFile);
  await until(() => logged.includes('keeping the previous xDS certificates'));
  assert.equal(await connect('server', 'client'), 'NOT_SERVING');

  copyFileSync(file('next-client.crt'), tls.caFile);
  copyFileSync(file('next-server.key'), tls.keyFile);
  await until(() => connect('next-server', 'next-client'), { pauseMs: 200 });
  await assert.rejects(connect('next-server', 'client'), refused);
});

test('an unusable TLS file is named by its flag', async (t) => {
  const file = makeCertificates(t, ['one', 'other']);
  writeFileSync(file('empty'), '');
  const good = { certFile: file('one.crt'), keyFile: file('one.key'), caFile: file('one.crt') };
  for (const [change, message] of [
    [{ certFile: file('absent') }, /cannot read --xds-cert/],
    [{ keyFile: file('other.key') }, /--xds-key .* is not the PEM key/],
    [{ keyFile: file('empty') }, /--xds-key .* is not the PEM key/],
    [{ caFile: file('empty') }, /--xds-ca .* is not a PEM certificate/],
  ]) {
    await assert.rejects(start(t, { tls: { ...good, ...change } }), { name: 'UserError', message });
  }
});

test('10,000 streams may be open at once, and cancelling them spares the one that remains', async (t) => {
  const calls = new Set();
  const holder = {
    addTo: (server) =>
      server.addService(
        { Hold: { ...Watch, path: '/test/Hold', requestStream: true } },
        { Hold: (call) => calls.add(call.once('close', () => calls.delete(call))) },
      ),
  };
  const { address } = await start(t, {}, [holder]);
  // A gRPC client would hide the loss of its connection.
  const session = http2.connect(`http://127.0.0.1:${address.port}`, { maxSessionMemory: 1000 });
  t.after(() => session.destroy());
  const open = () =>
    session.request({ ':method': 'POST', ':path': '/test/Hold', 'content-type': 'application/grpc' });
  const survivor = open();
  const leavers = Array.from({ length: 10_000 }, () => open().on('error', () => {}));
  await until(() => calls.size === 10_001, { timeoutMs: 60_000 });
  for (const stream of leavers) stream.close(http2.constants.NGHTTP2_CANCEL);
  await until(() => calls.size <= 1, { timeoutMs: 60_000 });
  assert.equal(calls.size, 1);
  const [call] = calls;
  call.write({ status: 'SERVING' });
  call.end();
  const frame = Buffer.concat(await survivor.end().toArray());
  assert.deepEqual(frame.subarray(5), encode('grpc.health.v1.HealthCheckResponse', { status: 'SERVING' }));
  assert.equal(await check(grpcClient(t, address)), 'NOT_SERVING');
});
