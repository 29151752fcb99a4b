import type { Server } from '@grpc/grpc-js';
import { Activator } from '../activator/activator.js';
import type { ActivatorSettings } from '../activator/context.js';
import { IN_HOLDING, OUTSIDE_HOLDING } from '../activator/hook-answers.js';
import { serveHook } from '../activator/hook.js';
import { loginProcessors, type LoginSettings } from '../auth/login.js';
import { signatureProcessors, type SignatureSettings, type UnverifiedLimits } from '../auth/signatures.js';
import { Webhooks } from '../auth/webhooks.js';
import { upstreamInVersion } from '../envoy/clusters.js';
import { replicaResource } from '../envoy/control-plane-link.js';
import { apiKeyResource } from '../envoy/policies/api-keys.js';
import { tableOptions, type DataPlaneSettings } from '../envoy/settings.js';
import { ExecutorClient, type ExecutorSettings } from '../fission/executor-client.js';
import type { Problem } from '../fission/objects.js';
import type { Changes } from '../fission/source.js';
import type { HostPort } from '../lib/host-port.js';
import type { Logger } from '../lib/logger.js';
import { systemNetwork } from '../lib/network.js';
import { RouteTable } from '../routing/route-table.js';
import { AdsServer } from '../xds/ads-server.js';
import { ResourceCache } from '../xds/cache.js';
import { LoadServer } from '../xds/load-server.js';
import type { Processors } from '../xds/processing.js';
import { CertificatePublisher } from './certificate-publisher.js';
import { ClusterPublisher } from './cluster-publisher.js';
import { KeyPublisher } from './key-publisher.js';
import { PeerDiscovery, type PeerSettings } from './peer-discovery.js';
import { processorService } from './processor-service.js';
import { RequestFeed } from './request-feed.js';
import { RoutePublisher } from './route-publisher.js';
import { StickyPods } from './sticky-pods.js';

export interface ControlPlaneSettings {
  dataPlane: DataPlaneSettings;
  activator: ActivatorSettings;
  executor: ExecutorSettings;
  peers?: PeerSettings;
  login?: LoginSettings;
  signatures?: SignatureSettings;
  webhooks?: UnverifiedLimits;
}

/** Joins the parts: Fission's objects go in at `apply`, and Envoy talks to `services`. */
export class ControlPlane {
  readonly table: RouteTable;
  readonly ads: AdsServer;
  readonly executor: ExecutorClient;
  readonly activator: Activator;
  readonly routes: RoutePublisher;
  readonly keys: KeyPublisher;
  readonly certificates: CertificatePublisher;
  readonly requests: RequestFeed;
  readonly services: { addTo(server: Server): void }[];
  /** What the source could not read, by file or object. */
  readonly problems = new Map<string, Problem[]>();
  private readonly cache = new ResourceCache();
  private readonly loads = new LoadServer();
  private readonly peers: PeerDiscovery;
  private readonly webhooks: Webhooks | undefined;

  constructor(settings: ControlPlaneSettings, log: Logger, more: Processors = {}) {
    this.table = new RouteTable(tableOptions(settings.dataPlane));
    const { cache } = this;
    this.ads = new AdsServer(cache, log);
    this.routes = new RoutePublisher(this.table, cache, this.ads, settings.dataPlane);
    this.executor = new ExecutorClient(settings.executor, log);
    this.peers = new PeerDiscovery(settings.peers, log);
    const stickyPods = new StickyPods(this.table.versions, (functions) => this.routes.renew(functions));
    this.activator = new Activator({
      settings: settings.activator,
      executor: this.executor,
      clusters: new ClusterPublisher(cache, this.ads, settings.dataPlane, stickyPods),
      network: systemNetwork,
      peers: this.peers.peers,
      log,
    });

    this.keys = new KeyPublisher(settings.dataPlane.providers, this.table, cache, this.ads, log);
    this.certificates = new CertificatePublisher(cache, this.ads, settings.dataPlane, log);
    this.requests = new RequestFeed(this.table, cache, this.ads);

    this.loads.on('report', (report) => this.activator.note(report));
    this.activator.on('reportPace', (pace) => this.loads.setPace(pace));
    this.ads.on('disconnected', (envoy) => this.activator.disconnect(envoy));
    // After a restart, a waiting request can reach the hook before Envoy has said which pods it has.
    const adopted = new Promise<void>((resolve) => {
      this.ads.on('holding', (envoy, type, versions) => {
        if (type !== 'cluster') return;
        this.activator.connect(
          envoy,
          new Map([...versions].map(([name, version]) => [name, upstreamInVersion(version)])),
        );
        resolve();
      });
    });
    const webhooks = (this.webhooks =
      settings.webhooks && new Webhooks(settings.webhooks, settings.dataPlane.clients.stallMs));
    const processors = processorService({
      ...more,
      hook: (stream) => serveHook(stream, IN_HOLDING, this.activator, adopted),
      handshake: (stream) => serveHook(stream, OUTSIDE_HOLDING, this.activator, adopted),
      ...(settings.login && loginProcessors(settings.login, log)),
      ...(settings.signatures && signatureProcessors(settings.signatures, log)),
      ...(webhooks && { webhook: (stream) => webhooks.process(stream) }),
    });
    this.services = [this.ads, this.loads, processors];
  }

  /** Tells Envoys where this replica can be reached. */
  announce(address: HostPort): void {
    this.cache.update([replicaResource(address)]);
  }

  /** The first call must bring every object: from then on, Envoy is served. */
  apply(changes: Changes): void {
    for (const [subject, problems] of changes.problems) {
      if (problems.length > 0) this.problems.set(subject, problems);
      else this.problems.delete(subject);
    }
    if (changes.keySets) {
      this.cache.update([apiKeyResource(changes.keySets)]);
      this.webhooks?.useKeys(changes.keySets);
    }
    this.activator.apply(this.routes.apply(changes), changes.endpoints);
    this.ads.open();
  }

  close(): void {
    this.ads.close();
    this.loads.close();
    this.peers.stop();
    this.executor.close();
  }
}
