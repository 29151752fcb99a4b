/** The filters by which a request waits for the activator's grant. src/activator/hook.ts is the other half. */
import { CALLER_HEADERS, HEADERS, STEP_HEADERS } from '../contract/headers.js';
import { METADATA, NODE_ATTRIBUTE } from '../contract/metadata.js';
import type { TypedExtensionConfig } from '../generated/envoy/config/core/v3/TypedExtensionConfig.js';
import type { HttpFilter } from '../generated/envoy/extensions/filters/network/http_connection_manager/v3/HttpFilter.js';
import { compositeFilter, ifHeader, processorFilter, running } from './processors.js';
import { duration } from './values.js';

/** The longest wait for the hook that Envoy allows. The activator has the real deadlines. */
export const LONGEST_HOLD_MS = 3_600_000;

const SHOWN = [
  HEADERS.failure,
  HEADERS.failedCluster,
  HEADERS.failedHosts,
  'upgrade',
  HEADERS.functionName,
  HEADERS.functionNamespace,
  HEADERS.functionVersion,
  HEADERS.retryId,
  HEADERS.hookRefusal,
  ...CALLER_HEADERS,
];

export function hookFilter(processor: 'hook' | 'handshake'): TypedExtensionConfig {
  return processorFilter(processor, SHOWN, {
    // The hook asks for the response's trailers only so that its stream stays open until the request ends.
    processing_mode: { request_header_mode: 'SEND', response_trailer_mode: 'SEND' },
    // For a WebSocket, the hook sets the timeout of the handshake.
    mutation_rules: { allow_envoy: { value: true } },
    message_timeout: duration(LONGEST_HOLD_MS),
    // If the control plane dies, a running request must go on. A waiting one has no grant, and so gets 503.
    failure_mode_allow: true,
    request_attributes: [NODE_ATTRIBUTE],
    metadata_options: { receiving_namespaces: { untyped: [METADATA.hook, METADATA.hookHeaders] } },
  });
}

/**
 * Tells the activator that the handshake of a WebSocket with a grant has been answered. It does not wait for the activator,
 * since Envoy would discard the answer if the pod closed its connection meanwhile.
 */
export function handshakeReport(name: string): HttpFilter {
  const report = processorFilter('hook', [':status'], {
    observability_mode: true,
    processing_mode: { request_header_mode: 'SKIP', response_header_mode: 'SEND' },
    failure_mode_allow: true,
    metadata_options: { forwarding_namespaces: { untyped: [METADATA.hook] } },
  });
  const ifGranted = {
    matcher: { matcher_list: { matchers: [ifHeader(STEP_HEADERS.grant, running(report))] } },
  };
  return compositeFilter(name, { matcher_list: { matchers: [ifHeader('upgrade', ifGranted)] } });
}
