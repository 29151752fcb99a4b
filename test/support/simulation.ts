import { setImmediate } from 'node:timers/promises';
import { formatHostPort } from '../../src/lib/host-port.js';
import { SimulatedExecutor } from './simulated-executor.js';
import { SimulatedReplica } from './simulated-replica.js';

const STEP_MS = 5;

/** A small generator of numbers in [0, 1), so that a seed names a whole run. */
export function seededRandom(seed) {
  let state = seed;
  return () => (state = (Math.imul(state, 1664525) + 1013904223) >>> 0) / 2 ** 32;
}

/**
 * Real activators between models of Envoy, the executor and the network, on a clock of their own.
 * Every message takes a random time, so replies come late and out of order.
 */
export class Simulation {
  /** For each stay in the hook: `{ answers, left }`. */
  visits = [];
  /** Each request so far. Its `outcome` is `served`, `left`, `cut` or an error's reason. */
  requests = [];
  /** What must never happen, in words. */
  violations = [];
  /** Those that have stopped too. */
  replicas = [];
  functions = new Map();
  failureRate = 0;
  now = 0;

  /** With `slices` off, only the executor vouches for pods. */
  constructor(mock, random, { slices = false, endpointBalancing = false } = {}) {
    Object.assign(this, { mock, random, slices, endpointBalancing });
    mock.timers.enable({ apis: ['setTimeout', 'setInterval'] });
    // Not a mock function, which would remember every call.
    performance.now = () => this.now;
    Object.defineProperty(performance, 'timeOrigin', { value: random() * 10_000, configurable: true });
    Math.random = random;
    this.executor = new SimulatedExecutor(this);
  }

  get running() {
    return this.replicas.filter(({ isStopping }) => !isStopping);
  }

  get envoys() {
    return this.running.flatMap(({ envoys }) => envoys.filter(({ isAlive }) => isAlive));
  }

  get open() {
    return this.requests.filter(({ outcome }) => !outcome).length;
  }

  /** Returns the new replica, which has one Envoy. The others hear of it a little later. */
  addReplica() {
    const replica = new SimulatedReplica(this, `10.1.0.${this.replicas.length + 1}`);
    // It is listed only once it is ready.
    replica.peers.update(this.running.map(({ peers }) => peers.self));
    this.replicas.push(replica);
    const listings = [...this.functions.keys()].map((key) => [key, this.#listing(key)]);
    replica.activator.apply(new Map(this.functions), new Map(listings));
    replica.addEnvoy();
    this.#announcePeers();
    return replica;
  }

  /** It gets no more requests, and ends when its last one has. */
  async stopReplica(replica) {
    replica.isStopping = true;
    this.#announcePeers();
    while (this.requests.some(({ envoy, outcome }) => !outcome && replica.envoys.includes(envoy)))
      await this.after(100);
    replica.activator.releaseAll();
    for (const envoy of replica.envoys) envoy.kill();
  }

  setFunction(key, fn) {
    this.functions.set(key, fn ?? this.functions.get(key));
    for (const { activator } of this.running) activator.apply(new Map([[key, fn]]), new Map());
    this.executor.deleteOutdated(key, fn);
  }

  /** Has each replica's watch bring the function's slice as it then stands. */
  announcePods(key) {
    for (const replica of this.running) {
      const apply = () => replica.activator.apply(new Map(), new Map([[key, this.#listing(key)]]));
      void this.after(40).then(() => replica.isStopping || apply());
    }
  }

  /** A request that runs for `runMs` once on a pod, and whose caller leaves after `patienceMs`. */
  request(envoy, key, runMs, { patienceMs = Infinity, isRepeatable = true } = {}) {
    const request = { envoy, key, runMs, isRepeatable, onEnd: [] };
    this.requests.push(request);
    if (patienceMs < Infinity) setTimeout(() => envoy.end(request, 'left'), patienceMs);
    const ended = new Promise((resolve) => request.onEnd.push(resolve));
    envoy.accept(request, this.functions.get(key));
    return ended;
  }

  async run(milliseconds, stepMs = STEP_MS) {
    for (const end = this.now + milliseconds; this.now < end;) {
      this.now += stepMs;
      this.mock.timers.tick(stepMs);
      for (const replica of this.replicas) for (const envoy of replica.envoys) envoy.reportIfDue();
      await setImmediate();
    }
  }

  after(mostMs) {
    return new Promise((resolve) => setTimeout(resolve, this.random() * mostMs));
  }

  #listing(key) {
    const pods = this.executor.readyPodsOf(key);
    const ready = pods.map(({ address }) => address);
    const names = new Map(pods.map(({ address, name }) => [formatHostPort(address), name]));
    return this.slices && ready.length > 0 ? { functionUid: '', ready, names } : undefined;
  }

  #announcePeers() {
    for (const replica of this.running)
      void this.after(500).then(() => replica.peers.update(this.running.map(({ peers }) => peers.self)));
  }
}
