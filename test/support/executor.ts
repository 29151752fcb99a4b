import { createHash } from 'node:crypto';
import { once } from 'node:events';
import http from 'node:http';
import { buffer } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { deriveKey, verifySignature } from '../../src/fission/signing.js';
import { Pod } from './pod.js';
import { freePort } from './program.js';

export const SECRET = '0123456789abcdef0123456789abcdef';

/** Stands in for Fission's executor, with its accounting. Its pods are servers in this process. */
export class FakeExecutor {
  /** `{ call, name, body, headers, status, reply, cancelled }` for every call so far. */
  calls = [];
  /** The same for the calls by which a router checks on its pods, and their untaps. They are not in `calls`. */
  checks = [];
  /** Every pod so far, with `name`, `group`, `active`, `usedAt` and `gone` added. */
  pods = [];
  port = 0;
  /** While this is true it answers no call, like a process that is paused. */
  hangs = false;
  /** By function name: awaited before a new pod is handed out. */
  beforeReply = new Map();
  /** By function name: `(call, usual) => address | { status, body }`, in place of the usual address call. */
  overrides = new Map();
  #starting = new Map();
  #checked = [];

  constructor({ secret = SECRET } = {}) {
    this.key = secret && deriveKey(secret, 'executor');
    this.server = http.createServer({ keepAliveTimeout: 0 }, (request, response) => {
      this.#serve(request, response).catch(() => response.destroy());
    });
  }

  get url() {
    return `http://127.0.0.1:${this.port}`;
  }

  /** After `close` it listens on the same port again, and still knows its pods. */
  async listen() {
    this.port ||= await freePort();
    await once(this.server.listen({ host: '127.0.0.1', port: this.port, backlog: 4096 }), 'listening');
    this.reaper ??= setInterval(() => this.#reap(), 100).unref();
    return this;
  }

  close() {
    this.server.close();
    this.server.closeAllConnections();
  }

  stop() {
    clearInterval(this.reaper);
    this.close();
    for (const pod of this.pods) pod.close();
  }

  podsOf(name) {
    return this.pods.filter((pod) => pod.name === name);
  }

  callsFor(name, call?) {
    return this.calls.filter((made) => made.name === name && (!call || made.call === call));
  }

  addressCallsFor(name) {
    return this.callsFor(name).filter(({ call }) => call !== 'unTapService');
  }

  /** How many more addresses were given out than untapped. */
  slotsTaken(name) {
    const given = this.addressCallsFor(name).filter(({ status }) => status === 200);
    const untapped = this.callsFor(name, 'unTapService').filter(({ status }) => status === 200);
    const checking = this.#checked.filter((slot) => slot.startsWith(`${name} `));
    return given.length + checking.length - untapped.length;
  }

  tapsOf(address) {
    const taps = this.calls.filter(({ call }) => call === 'tapServices').flatMap(({ body }) => body);
    return taps.filter(({ ServiceURL }) => ServiceURL === `http://${address}`);
  }

  /** Makes new pods of the function wait, until the returned function is called. */
  pause(name) {
    let resume;
    const gate = new Promise((resolve) => (resume = resolve));
    this.beforeReply.set(name, () => gate);
    return resume;
  }

  delay(name, milliseconds) {
    this.beforeReply.set(name, () => sleep(milliseconds, undefined, { ref: false }));
  }

  /** Ends a pod, and forgets it. */
  kill(pod) {
    pod.gone = true;
    pod.close();
  }

  /** Deletes a pod that goes on serving for now, as in a preStop sleep. The next call that picks it finds out. */
  terminate(pod) {
    pod.terminating = true;
  }

  /** A check comes from no caller, and allows no further pod. */
  #isCheck({ call, name, body, headers }) {
    if (call !== 'unTapService')
      return (
        call === 'getServiceForFunction' && body.spec.concurrency === 1 && !headers['x-fission-request-id']
      );
    const at = this.#checked.indexOf(`${name} ${body.ServiceURL}`);
    return at >= 0 && this.#checked.splice(at, 1).length > 0;
  }

  async #serve(request, response) {
    if (this.hangs) return;
    if (request.url === '/healthz') return void response.end();
    const bytes = await buffer(request);
    const body = JSON.parse(bytes.toString());
    const call = request.url.replace('/v2/', '');
    const fn = body.function ?? body;
    const record = { call, name: (fn.metadata ?? fn.FnMetadata)?.name, body, headers: request.headers };
    const isCheck = this.#isCheck(record);
    (isCheck ? this.checks : this.calls).push(record);
    response.once('close', () => (record.cancelled = !response.writableEnded));
    const answer = this.#isSigned(request, bytes) ? await this.#answer(call, fn) : { status: 401, body: '' };
    const { status, body: reply } = typeof answer === 'string' ? { status: 200, body: answer } : answer;
    if (record.cancelled && status === 200 && fn.metadata) {
      this.#untap({ FnMetadata: fn.metadata, FnExecutorType: 'poolmgr', ServiceURL: reply });
      return;
    }
    if (isCheck && status === 200 && fn.metadata) this.#checked.push(`${record.name} ${reply}`);
    Object.assign(record, { status, reply });
    response.writeHead(status, { 'content-type': 'text/plain; charset=utf-8' }).end(reply);
  }

  #isSigned({ method, url: target, headers }, bytes) {
    if (!this.key) return true;
    const { 'x-fission-auth-timestamp': timestamp = '', 'x-fission-auth-signature': signature = '' } =
      headers;
    const bodySha256 = createHash('sha256').update(bytes).digest('hex');
    return verifySignature([this.key], { method, target, bodySha256, timestamp, signature });
  }

  #answer(call, body) {
    if (call === 'tapServices') return this.#tap(body);
    if (call === 'unTapService') return this.#untap(body);
    const usual = () => this.#address(call, body);
    return this.overrides.get(body.metadata.name)?.(call, usual) ?? usual();
  }

  #tap(taps) {
    const pods = taps.map(({ ServiceURL }) =>
      this.pods.find((pod) => !pod.gone && ServiceURL.endsWith(`:${pod.port}`)),
    );
    for (const pod of pods) if (pod) pod.usedAt = Date.now();
    return pods.every(Boolean) ? '' : { status: 404, body: 'Not found\n' };
  }

  #untap({ FnMetadata, FnExecutorType, ServiceURL }) {
    if (FnExecutorType !== 'poolmgr') return { status: 400, body: 'Unknown executor type\n' };
    const pod = this.pods.find(
      ({ group, port }) => group === groupOf(FnMetadata) && ServiceURL.endsWith(`:${port}`),
    );
    if (pod?.active > 0) pod.active--;
    return '';
  }

  async #address(call, { metadata, spec }) {
    const isPool = (spec.InvokeStrategy?.ExecutionStrategy?.ExecutorType ?? 'poolmgr') === 'poolmgr';
    const group = groupOf(metadata);
    const pods = this.pods.filter((pod) => pod.group === group && !pod.gone);
    const reusable = call === 'getServiceForFunction' && !spec.onceOnly;
    let pod = reusable && pods.find(({ active }) => active < (spec.requestsPerPod || 1));
    if (pod?.terminating) pod.gone = true;
    if (!pod || pod.gone) {
      const starting = this.#starting.get(group) ?? 0;
      const cap = spec.concurrency < 0 ? Infinity : spec.concurrency || 500;
      if (!pod && !spec.onceOnly && pods.length + starting >= cap) {
        return { status: 429, body: 'concurrency limit reached\n' };
      }
      this.#starting.set(group, starting + 1);
      pod = Object.assign(await new Pod().listen(), {
        name: metadata.name,
        group,
        active: 0,
        idleMs: (spec.idletimeout ?? 120) * 1000,
      });
      pod.server.unref(); // One that is never handed out must not keep the test's process alive.
      await this.beforeReply.get(metadata.name)?.(pod);
      this.#starting.set(group, this.#starting.get(group) - 1);
      this.pods.push(pod);
    }
    if (isPool) pod.active++;
    pod.usedAt = Date.now();
    return pod.address;
  }

  #reap() {
    for (const pod of this.pods)
      if (!pod.gone && pod.active === 0 && Date.now() - pod.usedAt > pod.idleMs) this.kill(pod);
  }
}

const groupOf = ({ uid, resourceVersion, generation }) => `${uid} ${resourceVersion} ${generation}`;
