import { ExecutorError } from '../../src/fission/executor.js';

/** The router may take this long to stop using a deleted pod, and its address is not passed on before then. */
export const DELETION_MS = 5000;

/** The executor and its pods, for a `Simulation`. */
export class SimulatedExecutor {
  /** Every pod so far: `{ key, group, address, cap, active, running, requests, overCap, deletedAt, ... }`. */
  pods = [];
  /** For each slot given out: how often it was returned. */
  leases = [];
  /** Added to the time that every call takes. */
  latencyMs = 0;
  /** While this is set, calls for addresses get its `status`. If it has none, they and the taps hang. */
  outage;
  /** How many calls have checked on a pod. */
  checks = 0;
  #world;
  #starting = new Map();
  /** By port, the pod that has the address now. */
  #byPort = new Map();

  constructor(world) {
    this.#world = world;
  }

  podAt({ port }) {
    const pod = this.#byPort.get(port);
    return pod?.listens ? pod : undefined;
  }

  readyPodsOf(key) {
    return this.pods.filter((pod) => pod.key === key && pod.isListable && pod.deletedAt === undefined);
  }

  /** It goes on listening for `terminatingMs`. The executor finds out when a call picks it. */
  delete(pod, terminatingMs = 0) {
    if (pod.deletedAt !== undefined) return;
    pod.deletedAt = this.#world.now;
    setTimeout(() => (pod.listens = false), terminatingMs);
    this.#world.announcePods(pod.key);
  }

  deleteOutdated(key, fn) {
    for (const pod of this.pods) if (pod.key === key && pod.group !== groupOf(fn)) this.delete(pod, 30_000);
  }

  reapAll() {
    for (const pod of this.pods) this.delete(pod);
  }

  async tap() {
    while (this.outage && !this.outage.status) await this.#world.after(50);
  }

  check(fn, perPod, signal) {
    this.checks++;
    return this.lease('getServiceForFunction', fn, { signal }, { requestsPerPod: perPod, concurrency: 1 });
  }

  async lease(call, fn, { signal }, limits = fn) {
    const world = this.#world;
    await world.after(5);
    if (this.outage?.status) throw new ExecutorError('out of service', this.outage.status);
    while (this.outage && !signal.aborted) await world.after(50);
    if (signal.aborted) throw new ExecutorError('cancelled');
    if (world.random() < world.failureRate) {
      await world.after(1000);
      throw new ExecutorError('injected', [500, 429, 400][Math.floor(world.random() * 3)]);
    }
    const pod = await this.#choose(call, fn, limits, signal);
    const lease = { releases: 0 };
    const isPooled = fn.executorType === 'poolmgr';
    if (isPooled) this.leases.push(lease);
    await this.#pause();
    const release = async () => {
      lease.releases++;
      await this.#pause();
      if (isPooled) pod.active--;
    };
    return { executorAddress: `${pod.address.host}:${pod.address.port}`, address: pod.address, release };
  }

  #pause() {
    return new Promise((resolve) => setTimeout(resolve, this.latencyMs + this.#world.random() * 5));
  }

  async #choose(call, fn, { requestsPerPod, concurrency }, signal) {
    const world = this.#world;
    const group = groupOf(fn);
    const isPooled = fn.executorType === 'poolmgr';
    const known = this.pods.filter((pod) => pod.group === group && !pod.isForgotten);
    const reuses = call === 'getServiceForFunction' && !fn.onceOnly;
    const free = known.filter(({ active }) => reuses && active < requestsPerPod);
    const picked = free[Math.floor(world.random() * free.length)];
    if (picked && picked.deletedAt === undefined) {
      if (isPooled) picked.active++;
      return picked;
    }
    const starting = this.#starting.get(group) ?? 0;
    if (picked) picked.isForgotten = true;
    else if (!fn.onceOnly && known.length + starting >= concurrency) throw new ExecutorError('full', 429);
    this.#starting.set(group, starting + 1);
    await world.after(world.random() < world.failureRate ? 8000 : 300);
    this.#starting.set(group, this.#starting.get(group) - 1);
    if (signal.aborted) throw new ExecutorError('cancelled');
    return this.#start(fn, group, isPooled);
  }

  #start(fn, group, isPooled) {
    const world = this.#world;
    // A Service keeps its address, and a pod's passes on.
    const isFree = (pod) => pod.isPooled && !pod.listens && world.now - pod.deletedAt > DELETION_MS;
    const port = [...this.#byPort.values()].find(isFree)?.address.port ?? this.#byPort.size + 1;
    const pod = {
      ...{ key: fn.key, group, address: { host: '127.0.0.1', port }, isPooled, listens: true },
      name: `pod-${this.pods.length}`,
      cap: isPooled ? fn.requestsPerPod : Infinity,
      isListable: isPooled && !fn.onceOnly && group === groupOf(world.functions.get(fn.key)),
      ...{ active: Number(isPooled), running: new Set(), requests: 0, overCap: 0, overCapUnborrowed: 0 },
    };
    this.pods.push(pod);
    this.#byPort.set(port, pod);
    world.announcePods(fn.key);
    return pod;
  }
}

const groupOf = (fn) => `${fn?.uid} ${fn?.generation}`;
