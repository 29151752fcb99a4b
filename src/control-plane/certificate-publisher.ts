/**
 * Sends Envoy the TLS port's certificates. A new folder's gets no connection until Envoy has accepted it, and one
 * that Envoy rejects gives way to the last good one from its folder.
 */
import type { Certificate } from '../envoy/certificate-choice.js';
import type { DataPlaneSettings } from '../envoy/settings.js';
import { certificatesInUse, mostCertificates, tlsResources } from '../envoy/tls.js';
import { secretResource, secretsReplaced } from '../envoy/tls-secrets.js';
import type { Logger } from '../lib/logger.js';
import type { AdsServer } from '../xds/ads-server.js';
import type { ResourceCache } from '../xds/cache.js';

export class CertificatePublisher {
  served: Certificate[] = [];
  /** What is wrong with the files that could not be read. */
  unreadable: string[] = [];
  private offered: Certificate[] = [];
  /** The folders for which the heap has no room. */
  private surplus: string[] = [];
  /** What is served, by the version of its secret. */
  private byVersion = new Map<string, Certificate>();
  /** By folder. */
  private readonly lastAccepted = new Map<string, Certificate>();
  /** The folders that are new to a running Envoy. A new Envoy takes no connection before it has judged them all. */
  private readonly onTrial = new Set<string>();
  /** Envoy's message, by the version of the secret. */
  private readonly rejectedVersions = new Map<string, string>();

  constructor(
    private readonly cache: ResourceCache,
    ads: AdsServer,
    private readonly settings: DataPlaneSettings,
    private readonly log: Logger,
  ) {
    const accept = (version: string): void => {
      const certificate = this.byVersion.get(version);
      if (!certificate) return;
      this.lastAccepted.set(certificate.name, certificate);
      if (this.onTrial.delete(certificate.name)) this.publish();
    };
    ads.on('accepted', (_envoy, { version }) => accept(version));
    ads.on('holding', (_envoy, type, versions) => {
      if (type === 'secret') versions.forEach(accept);
      const inUse = type === 'listener' ? certificatesInUse(versions) : undefined;
      if (!inUse) return;
      for (const { name } of this.offered)
        if (!inUse.includes(name) && !this.lastAccepted.has(name)) this.onTrial.add(name);
      this.publish();
    });
    ads.on('rejected', (_envoy, { version }, error) => {
      const certificate = this.byVersion.get(version);
      if (!certificate) return;
      log.warn({ folder: certificate.name, error }, 'passing over a certificate that Envoy rejects');
      this.rejectedVersions.set(version, error);
      this.publish();
    });
  }

  /** Why each certificate that is passed over cannot be used. */
  get faults(): string[] {
    const rejected = this.offered.flatMap((certificate) => {
      const error = this.rejectedVersions.get(secretResource(certificate).version);
      return error === undefined ? [] : `Envoy rejects the one in ${certificate.name} (${error})`;
    });
    return [...this.unreadable, ...rejected, ...this.surplus.map((name) => this.noRoomFor(name))];
  }

  private noRoomFor(name: string): string {
    return `Envoy's heap has room for ${mostCertificates(this.settings)}, so raise FISSION_ENVOY_HEAP_MIB for the one in ${name}`;
  }

  /** A new certificate never takes the place of one that is offered already. */
  private thoseThatFit(certificates: Certificate[]): Certificate[] {
    const names = certificates.map(({ name }) => name);
    const offered = this.offered.map(({ name }) => name).filter((name) => names.includes(name));
    const surplus = [...new Set([...offered, ...names])].slice(mostCertificates(this.settings));
    for (const name of surplus)
      if (!this.surplus.includes(name))
        this.log.warn({ error: this.noRoomFor(name) }, 'passing over a certificate');
    this.surplus = surplus;
    return certificates.filter(({ name }) => !surplus.includes(name));
  }

  present(all: Certificate[]): void {
    const certificates = this.thoseThatFit(all);
    const known = new Set(this.served.map(({ name }) => name));
    if (known.size > 0) for (const { name } of certificates) if (!known.has(name)) this.onTrial.add(name);
    for (const name of this.lastAccepted.keys())
      if (!certificates.some((one) => one.name === name)) this.lastAccepted.delete(name);
    this.offered = certificates;
    this.publish();
  }

  /** The secret of a certificate that has gone stays in the cache, for its filter chain that is draining. */
  private publish(): void {
    const isRejected = (one: Certificate): boolean => this.rejectedVersions.has(secretResource(one).version);
    this.served = this.offered.flatMap((one) =>
      isRejected(one) ? (this.lastAccepted.get(one.name) ?? []) : one,
    );
    this.byVersion = new Map(this.served.map((one) => [secretResource(one).version, one]));
    const proven = this.served.filter(({ name }) => !this.onTrial.has(name));
    const inUse = proven.length > 0 ? proven : this.served;
    const [{ tls }, [first, ...others]] = [this.settings, inUse];
    if (!tls || !first) return;
    const onTrial = this.served.filter((one) => !inUse.includes(one));
    // Envoy keeps a secret that it has rejected, and would reject the folder's next certificate because of it.
    const dropped = this.offered.filter(({ name }) => !this.served.some((one) => one.name === name));
    this.cache.update([
      ...dropped.flatMap((one) => secretsReplaced(one, first)),
      ...tlsResources(tls.address, [first, ...others], onTrial, this.settings),
    ]);
  }
}
