import { socketsCluster } from '../contract/clusters.js';
import type { Upstream } from '../envoy/cluster-spec.js';
import { isSticky } from '../fission/admission.js';
import type { Lease } from '../fission/executor.js';
import type { HostPort } from '../lib/host-port.js';
import type { LoadReport } from '../xds/load-report.js';
import type { Backend } from './backend.js';
import type { Action } from './plan/snapshot.js';
import type { ExistingClusters } from './pool-clusters.js';
import { Pool, type PodView } from './pool.js';
import { takeTap } from './taps.js';
import { FORGET_AFTER_MS } from './timings.js';

const EXECUTORS_SERVICE = /^(newdeploy|container)-/;
const VERSION_SUFFIX = /-v[\da-f]+$/;

export class SharedRecords {
  readonly admission = 'shared';
  /** What the executor last named, and when. It is kept at zero pods, so that a slice can end a wait sooner. */
  service: Backend | undefined;
  answeredAt = -Infinity;
  hasListedPods = false;
  /** When the pool's cluster was last used, and when the Service was last tapped. */
  usedAt = performance.now();
  tappedAt = this.usedAt;
}

/** The pool of a newdeploy or container function. It has one cluster, and keeps track of the function's Service. */
export class SharedPool extends Pool {
  readonly records = new SharedRecords();
  /** What the cluster was last written from. */
  private content = '';

  /** Keeps the cluster so that its running requests can finish. Its endpoints are not known. */
  override adopt(existing: ExistingClusters): void {
    const cluster =
      this.clusters.all[0] ?? this.clusters.create({ kind: 'shared', upstreams: [] }, this.records);
    this.content = '';
    if (existing.has(socketsCluster(cluster.name))) cluster.openSockets();
  }

  /** When the last pod goes, the Service is dropped. When the first one comes, the Service is probed afresh. */
  override list(ready: HostPort[] = []): void {
    const { records } = this;
    const { service, hasListedPods: hadPods } = records;
    const hasPods = (records.hasListedPods = ready.length > 0);
    if (this.context.settings.endpointBalancing) this.backends.list(ready);
    if (service && hadPods !== hasPods && !(hasPods && service.address)) {
      if (!service.listed) this.backends.drop(service);
      if (hasPods) records.service = this.backends.name(service.executorAddress, service.target);
    }
    this.advance();
  }

  override note(report: LoadReport): void {
    // Load reports do not tell this cluster's pods apart, so a good reply cannot clear one pod's resets.
    for (const pod of this.backends.serving)
      if (performance.now() - pod.resetAt > FORGET_AFTER_MS) pod.resets = 0;
    super.note(report);
  }

  /** The Service is tapped even when requests go to pods. */
  override takeTaps(): Backend[] {
    const { service } = this.records;
    return service && takeTap(this.records, this.fn.idleSeconds) ? [service] : [];
  }

  /** Load reports give one count for the whole cluster. It is shown with the first address. */
  override view(): PodView[] {
    const [cluster] = this.clusters.all;
    const inUse = cluster?.upstreams.map(({ executorAddress }) => executorAddress) ?? [];
    return super
      .view()
      .filter(({ address, state }) => state === 'probing' || (state === 'serving' && inUse.includes(address)))
      .map((pod) => (cluster && pod.address === inUse[0] ? { ...pod, running: cluster.running } : pod));
  }

  protected override perform(action: Action): void {
    if (action.type === 'publish') this.publish(action.upstreams);
    else if (action.type === 'grant') this.grant(action.waiter, this.clusters.all[0]);
    else super.perform(action);
  }

  protected take(lease: Lease): boolean {
    const { executorAddress, address } = lease;
    const { service } = this.records;
    void lease.release();
    const isSame = executorAddress === service?.executorAddress;
    if (!isSame) this.warnIfLiveService(address);
    if (!isSame && service && !service.listed) this.backends.drop(service);
    const isNew = !isSame || service.state === 'draining';
    const named = (this.records.service = this.backends.name(executorAddress, address));
    this.records.answeredAt = performance.now();
    if (!isNew && named.address) this.resolveAgain(named);
    return isNew || named.address !== undefined;
  }

  private publish(upstreams: Upstream[]): void {
    const { envoys } = this;
    let [cluster] = this.clusters.all;
    if (upstreams.length > 0) {
      const content = JSON.stringify([upstreams, isSticky(this.fn)]);
      if (!cluster) cluster = this.clusters.create({ kind: 'shared', upstreams }, this.records);
      else if (content !== this.content) cluster.rewrite(upstreams);
      this.content = content;
    }
    cluster?.setOpenTo(upstreams.length > 0 ? envoys : [], envoys);
  }

  /** The executor may have cached the live Deployment under a version's generation, and keeps it after an update. */
  private warnIfLiveService({ host }: HostPort): void {
    const { key, version } = this.fn;
    const [service = ''] = host.split('.');
    if (!version || !EXECUTORS_SERVICE.test(service) || VERSION_SUFFIX.test(service)) return;
    this.context.log.warn(
      { function: key, version, service },
      "the executor gave the live function's Service for a version, which may thus run other code",
    );
  }

  /** A Service that is deleted and created again keeps its name but not its IP address. */
  private resolveAgain(service: Backend): void {
    this.context.network.resolve(service.target).then(
      (address) => {
        service.address &&= address;
        this.advance();
      },
      () => undefined,
    );
  }
}
