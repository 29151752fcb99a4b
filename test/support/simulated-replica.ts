import assert from 'node:assert/strict';
import { pino } from 'pino';
import { Activator } from '../../src/activator/activator.js';
import { grantHeader } from '../../src/activator/hook-answers.js';
import { Peers } from '../../src/activator/peers.js';
import {
  attemptsCluster,
  backendCluster,
  CLUSTER_SUFFIXES,
  LINGERING_MISS_CLUSTER,
  MISS_CLUSTER,
  parseBackendCluster,
  REPLICA_CLUSTER,
  retiredSentinel,
} from '../../src/contract/clusters.js';
import { HEADERS, STEP_HEADERS } from '../../src/contract/headers.js';
import { poolHeader } from '../../src/envoy/admission.js';
import { formatHostPort } from '../../src/lib/host-port.js';
import { Admission } from './simulated-admission.js';
import { DELETION_MS } from './simulated-executor.js';

const REPORT_MS = { rare: 60_000, regular: 1000, frequent: 20 };

/** A real activator and its Envoys, for a `Simulation`. */
export class SimulatedReplica {
  envoys = [];
  /** The clusters that its Envoys should have. */
  specs = new Map();
  reportMs = REPORT_MS.rare;
  isStopping = false;

  constructor(world, address) {
    this.world = world;
    this.peers = new Peers(address);
    const change = (name, spec?) => {
      if (spec) this.specs.set(name, spec);
      else this.specs.delete(name);
      for (const envoy of this.envoys) envoy.deliver(name, spec);
    };
    this.activator = new Activator({
      settings: {
        dial: { timeoutMs: 50, exponent: 2, attempts: 6, attemptsPerAddress: 3 },
        ...{ sliceCache: true, endpointBalancing: world.endpointBalancing, lookupTimeoutMs: 30_000 },
        ...{ queueTimeoutMs: 15_000, queueLength: 2000, heldLimit: 2000 },
      },
      executor: world.executor,
      clusters: {
        put: (spec) => change(spec.name, spec),
        remove: change,
        delivered: (_name, only) =>
          Promise.all(this.envoys.filter(({ id }) => (only ?? id) === id).map(({ delivery }) => delivery)),
      },
      network: {
        resolve: async (target) => target,
        async dial(target) {
          await world.after(5);
          if (!world.executor.podAt(target))
            throw Object.assign(new Error('refused'), { code: 'ECONNREFUSED' });
        },
      },
      peers: this.peers,
      log: pino({ level: 'silent' }),
    });
    this.activator.on('reportPace', (pace) => {
      this.reportMs = REPORT_MS[pace];
      for (const envoy of this.envoys) envoy.reportAt = Math.min(envoy.reportAt, world.now + this.reportMs);
    });
  }

  addEnvoy() {
    const envoy = new SimulatedEnvoy(this, `envoy-${this.envoys.length}`);
    this.activator.connect(envoy.id, new Map());
    this.envoys.push(envoy);
    for (const [name, spec] of this.specs) envoy.apply(name, spec);
    return envoy;
  }
}

class SimulatedEnvoy {
  clusters = new Map();
  delivery = Promise.resolve();
  reportAt = 0;
  isAlive = true;
  #deliveredAt = -1;
  #hookStreams = 0;
  /** Each listener has a Lua state of its own. */
  #admissions;

  constructor(replica, id) {
    Object.assign(this, { replica, id, world: replica.world });
    const admission = () => new Admission(this.world, (name) => this.#requestsOn(name));
    this.#admissions = { public: admission(), holding: admission() };
  }

  /** Its streams close in any order. */
  kill() {
    if (!this.isAlive) return;
    this.isAlive = false;
    for (const request of this.world.requests) if (request.envoy === this) this.end(request, 'cut');
    void this.world.after(8).then(() => this.replica.activator.disconnect(this.id));
  }

  /** In order, as on one stream. */
  deliver(name, spec) {
    const arrival = this.#deliveredAt === this.world.now ? undefined : this.world.after(10);
    this.#deliveredAt = this.world.now;
    this.delivery = Promise.all([this.delivery, arrival]).then(() => this.apply(name, spec));
  }

  apply(name, spec) {
    if (!spec || spec.envoys?.includes(this.id) === false) return void this.clusters.delete(name);
    const cluster = this.clusters.get(name) ?? { name, inProgress: 0, issued: 0, successes: 0, errors: 0 };
    this.clusters.set(
      name,
      Object.assign(cluster, { address: (spec.upstream ?? spec.upstreams?.[0])?.address }),
    );
  }

  reportIfDue() {
    if (!this.isAlive || this.world.now < this.reportAt) return;
    const clusters = new Map([...this.clusters].map(([name, cluster]) => [name, { ...cluster }]));
    for (const cluster of this.clusters.values())
      Object.assign(cluster, { issued: 0, successes: 0, errors: 0 });
    this.reportAt = this.world.now + this.replica.reportMs;
    void this.world
      .after(8)
      .then(() => this.isAlive && this.replica.activator.note({ envoy: this.id, clusters }));
  }

  accept(request, fn) {
    const cluster = this.#admit('public', { [STEP_HEADERS.pool]: poolHeader(fn, { sliceCache: true }) });
    if (cluster) this.#send(request, cluster);
    else void this.#visit(request);
  }

  end(request, outcome) {
    if (request.outcome) return;
    request.outcome = outcome;
    for (const listener of request.onEnd) listener(outcome);
  }

  #requestsOn(name) {
    if (name === REPLICA_CLUSTER || name === MISS_CLUSTER) return this.#hookStreams;
    if (name === LINGERING_MISS_CLUSTER) return 0;
    const isAttempts = name.endsWith(CLUSTER_SUFFIXES.attempts);
    return this.clusters.get(isAttempts ? name.slice(0, -CLUSTER_SUFFIXES.attempts.length) : name)
      ?.inProgress;
  }

  #openPodsOf({ name }) {
    const { pool } = parseBackendCluster(name);
    const isOpen = (index) =>
      this.clusters.has(backendCluster(pool, index)) &&
      !this.clusters.has(retiredSentinel(backendCluster(pool, index)));
    let open = 0;
    for (let index = 0; index < this.clusters.size && open < 2; index++) if (isOpen(index)) open++;
    return open;
  }

  /** Returns the cluster that envoy/admit.lua chooses, or undefined for a miss. */
  #admit(listener, headers) {
    const chosen = this.#admissions[listener].route(headers);
    if (chosen === MISS_CLUSTER) return undefined;
    const cluster = this.clusters.get(chosen.slice(0, -CLUSTER_SUFFIXES.attempts.length));
    assert.equal(attemptsCluster(cluster?.name), chosen);
    return cluster;
  }

  async #visit(request, failed?) {
    const { world } = this;
    this.#hookStreams++;
    request.onEnd.push(() => this.#hookStreams--);
    await world.after(8);
    if (request.outcome) return;
    const visit = { answers: 0, left: false };
    world.visits.push(visit);
    const { key: poolKey, retryId } = request;
    const leave = this.replica.activator.arrive(
      { poolKey, envoy: this.id, isWebSocket: false, headers: {}, retryId, failed },
      {
        grant: async (grant, id) => {
          visit.answers++;
          request.retryId = id;
          await world.after(8);
          if (request.outcome) return;
          const cluster = this.#admit('holding', {
            [STEP_HEADERS.grant]: grantHeader(grant),
            [HEADERS.failedCluster]: failed?.cluster,
          });
          if (cluster) this.#send(request, cluster);
          else void this.#visit(request);
        },
        refuse: async ({ reason }) => {
          visit.answers++;
          await world.after(8);
          this.end(request, reason);
        },
      },
    );
    request.onEnd.push(async () => {
      await world.after(4);
      visit.left = true;
      leave();
    });
  }

  #send(request, cluster) {
    const { world } = this;
    const pod = cluster.address && world.executor.podAt(cluster.address);
    cluster.issued++;
    if (pod && pod.key !== request.key) world.violations.push(`${request.key} reached a pod of ${pod.key}`);
    if (pod?.isPooled && world.now - pod.deletedAt > DELETION_MS)
      world.violations.push(
        `${request.key} reached a pod ${world.now - pod.deletedAt} ms after its deletion`,
      );
    if (pod?.refusals > 0) {
      pod.refusals--;
      return void this.#visit(request, { cause: 'refused', cluster: cluster.name, host: '' });
    }
    if (!pod || pod.resets) {
      cluster.errors++;
      const host = pod ? formatHostPort(pod.address) : '';
      const failed = { cause: pod ? 'reset' : 'dial', cluster: cluster.name, host };
      if (!pod || request.isRepeatable) return void this.#visit(request, failed);
      this.replica.activator.noteFailure(failed);
      return this.end(request, 'function_error');
    }
    cluster.inProgress++;
    pod.requests++;
    pod.running.add(request);
    // An Envoy without a pod of its own borrows one, and that is then the only pod open to it.
    request.mayBeBorrowing = this.#openPodsOf(cluster) === 1;
    if (pod.running.size > pod.cap) pod.overCap++;
    if ([...pod.running].filter(({ mayBeBorrowing }) => !mayBeBorrowing).length > pod.cap)
      pod.overCapUnborrowed++;
    if ([...pod.running].filter(({ envoy }) => envoy === this).length > pod.cap)
      world.violations.push(`one Envoy put a pod of ${pod.key} over its cap`);
    request.onEnd.push(() => [cluster.inProgress--, cluster.successes++, pod.running.delete(request)]);
    setTimeout(() => this.end(request, 'served'), request.runMs);
  }
}
