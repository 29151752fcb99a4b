/** Certificates as Envoy's secrets, and the transport socket that names them. */
import { randomUUID } from 'node:crypto';
import type { TransportSocket } from '../generated/envoy/config/core/v3/TransportSocket.js';
import { digest } from '../lib/digest.js';
import { createResource, type Resource } from '../xds/resource.js';
import { twinOf, type Certificate } from './certificate-choice.js';
import { extension, FROM_ADS } from './values.js';

const ownSecret = ({ name }: { name: string }): string => `certificate/${name}`;
const twinSecret = ({ name }: Certificate): string => `twin/${name}`;

/**
 * Envoy accepts unread a secret that is the same as its last, even if it rejected that one. So each control plane puts
 * a line of its own before the chain, where PEM allows any text. The line does not count for the version.
 */
const PREAMBLE = `Sent by the control plane ${randomUUID()}\n`;

export function secretResource(
  { chain, key, ...certificate }: Certificate,
  name = ownSecret(certificate),
): Resource {
  const resource = createResource('secret', name, {
    name,
    tls_certificate: {
      certificate_chain: { inline_string: PREAMBLE + chain },
      private_key: { inline_string: key },
    },
  });
  return { ...resource, version: digest(name + chain + key, 16) };
}

/** A certificate without a twin stands in for one, so that its chain stays the same when a twin comes or goes. */
function twinResource(certificate: Certificate, all: Certificate[]): Resource {
  const twin = twinOf(certificate, all) ?? certificate;
  // Envoy judges the twin by itself first. A bad one is thus withdrawn before it can spoil this chain.
  return {
    ...secretResource(twin, twinSecret(certificate)),
    needs: [{ type: 'secret', name: ownSecret(twin) }],
  };
}

/** The secrets that a certificate's chains name. Its twin is looked for among `all`. */
export const secretsOf = (certificate: Certificate, all: Certificate[]): Resource[] => [
  secretResource(certificate),
  twinResource(certificate, all),
];

/** Gives the secrets of a folder whose chains are being removed another certificate's content. */
export function secretsReplaced(folder: Certificate, content: Certificate): Resource[] {
  return [ownSecret(folder), twinSecret(folder)].map((name) => secretResource(content, name));
}

export function transportSocket(certificate: Certificate): TransportSocket {
  const secrets = [ownSecret(certificate), twinSecret(certificate)];
  return extension(
    'envoy.transport_sockets.tls',
    'envoy.extensions.transport_sockets.tls.v3.DownstreamTlsContext',
    {
      common_tls_context: {
        tls_certificate_sds_secret_configs: secrets.map((name) => ({ name, sds_config: FROM_ADS })),
        alpn_protocols: ['h2', 'http/1.1'],
      },
      // Within a chain Envoy compares names by their letter case, and would otherwise overlook the twin.
      full_scan_certs_on_sni_mismatch: { value: true },
    },
  );
}
