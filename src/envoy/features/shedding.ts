/** The refusals by which Envoy keeps within its memory. src/envoy/overload.ts says when they begin. */
import { SHED_CLUSTER } from '../../contract/clusters.js';
import { HEADERS } from '../../contract/headers.js';
import { METADATA } from '../../contract/metadata.js';
import type { ResponseMapper } from '../../generated/envoy/extensions/filters/network/http_connection_manager/v3/ResponseMapper.js';
import { createResource, type Resource } from '../../xds/resource.js';
import { because } from '../cel.js';
import { plainReply } from '../local-replies.js';
import { allOf, setHeader, statusFrom, where } from '../values.js';
import type { Feature } from './feature.js';
import { ANY_OTHER_REPLY } from './responses.js';

/**
 * The overload manager may reset a held request's HTTP/2 stream inside the holding listener. That listener answers every
 * other failure with a reply, so a reset from it means that the request was shed.
 */
const IS_RESET_INSIDE = `${because('upstream_reset_before_response_started{remote_reset')} && upstream.address.startsWith('envoy:')`;

/** CEL that holds if envoy/admit.lua has chosen the cluster that refuses everything. */
export const IS_SHED_BY_ADMISSION = because('unconditional_drop_overload');

/** Both the overload manager and the cluster that refuses everything have `overload` in their details. A script sets metadata instead. */
export const IS_SHED = `(response.code_details.contains('overload') || '${METADATA.shed}' in metadata.filter_metadata || ${IS_RESET_INSIDE})`;
const SHED_TEXT = '503 Service Unavailable: the router is near its memory limit, FISSION_ENVOY_HEAP_MIB';

/**
 * An HTTP/2 client can leave a body unread, and thousands of refusals would then fill the memory themselves. A gRPC client
 * gets the text in a header.
 */
const MAY_HOLD_BODY = `request.protocol == 'HTTP/2'
  && !('content-type' in request.headers && request.headers['content-type'].startsWith('application/grpc'))`;

export function shedClusterResource(): Resource {
  const everything = { category: 'memory', drop_percentage: { numerator: 100 } };
  return createResource('cluster', SHED_CLUSTER, {
    name: SHED_CLUSTER,
    load_assignment: { cluster_name: SHED_CLUSTER, policy: { drop_overloads: [everything] } },
  });
}

function refusal(condition: string, text = SHED_TEXT): ResponseMapper {
  return {
    ...plainReply(allOf(statusFrom(400), where(condition)), 503, text),
    headers_to_add: [setHeader('retry-after', '1'), setHeader(HEADERS.shed, 'yes')],
  };
}

/** For the holding listener. Its only timer is the one that turns waiting uploads away. */
export const SHED_WHILE_WAITING = refusal(`${IS_SHED} || response.code_details == 'stream_idle_timeout'`);

export const shedding: Feature = {
  localReplies: () =>
    [refusal(`${MAY_HOLD_BODY} && ${IS_SHED}`, ''), refusal(IS_SHED)].map((reply) => ({
      ...reply,
      headers_to_add: [ANY_OTHER_REPLY, reply].flatMap((some) => some.headers_to_add ?? []),
    })),
};
