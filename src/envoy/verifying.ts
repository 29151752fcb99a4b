/** How the control plane checks a request's body while Envoy holds the request back. */
import type { ProcessorName } from '../contract/processors.js';
import type { HttpFilter } from '../generated/envoy/extensions/filters/network/http_connection_manager/v3/HttpFilter.js';
import { headroomSettings } from './admission.js';
import { luaScript } from './lua.js';
import { luaFilter } from './lua-filter.js';
import type { MemoryBudget } from './memory.js';
import { bufferFilter, filterByHeader, processorFilter, VERDICT_TIMEOUT_MS } from './processors.js';
import { duration } from './values.js';

interface BodyTerms {
  /** The control plane may write to this namespace of the request's metadata. */
  namespace: string;
  mostBytes: number;
  /** Whether a body is refused at once if it would not fit the free memory. */
  mustFit?: boolean;
}

/** The names of the filters that `verifyingFilters` makes. */
export const verifyingNames = (
  processor: ProcessorName,
): [room: string, verifier: string, buffer: string] => [
  `fission.${processor}-room`,
  `fission.${processor}`,
  `fission.${processor}-buffer`,
];

/**
 * The filters by which the control plane checks the body of a request that has the header. The first refuses the request if
 * Envoy's memory is short, which the control plane cannot see. The last holds it back until its last piece has been checked.
 */
export function verifyingFilters(
  processor: ProcessorName,
  header: string,
  shown: string[],
  { namespace, mostBytes, mustFit }: BodyTerms,
  memory: MemoryBudget,
): HttpFilter[] {
  const [roomName, verifierName, bufferName] = verifyingNames(processor);
  const script = luaScript('room', { ...headroomSettings(memory), most_bytes: mostBytes, must_fit: mustFit });
  const verifier = processorFilter(processor, shown, {
    processing_mode: { request_body_mode: 'STREAMED', request_trailer_mode: 'SEND' },
    message_timeout: duration(VERDICT_TIMEOUT_MS),
    metadata_options: { receiving_namespaces: { untyped: [namespace] } },
  });
  // Each filter has a wrapper of its own. Within one wrapper, the buffer would not hold back the headers that the
  // verifier lets go.
  return [
    filterByHeader(roomName, header, luaFilter(roomName, { default_source_code: script })),
    filterByHeader(verifierName, header, verifier),
    filterByHeader(bufferName, header, bufferFilter(mostBytes)),
  ].map((filter) => ({ ...filter, disabled: true }));
}
