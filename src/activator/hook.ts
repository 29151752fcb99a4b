import type { ServerDuplexStream } from '@grpc/grpc-js';
import { keyOf } from '../fission/objects.js';
import type { HeaderMutation } from '../generated/envoy/service/ext_proc/v3/HeaderMutation.js';
import type { ProcessingRequest__Output as Request } from '../generated/envoy/service/ext_proc/v3/ProcessingRequest.js';
import type { ProcessingResponse } from '../generated/envoy/service/ext_proc/v3/ProcessingResponse.js';
import type { Activator } from './activator.js';
import type { Arrival, Pass, Refusal } from './call.js';
import {
  CALLER_HEADERS,
  HEADERS,
  METADATA_NAMESPACE,
  MISS_CLUSTER,
  NODE_ATTRIBUTE,
  PRIVATE_PREFIX,
} from './protocol.js';

type Stream = ServerDuplexStream<Request, ProcessingResponse>;

/** For the access log. envoy/lib/observe.lua takes it off the response. */
const HELD_HEADER = `${PRIVATE_PREFIX}held`;

/**
 * The ext_proc service that Envoy calls on a miss. It sees a request's headers, never its body. The stream
 * stays open after the answer, because its end is how the activator learns that the request is over.
 */
export class Hook {
  /** Requests are taken only once `ready` has settled. */
  constructor(
    private readonly activator: Activator,
    private readonly ready: Promise<unknown>,
  ) {}

  process(stream: Stream): void {
    let open = true;
    let leave: (() => void) | undefined;
    const close = (): void => {
      if (!open) return;
      open = false;
      leave?.();
      stream.end();
    };
    const hold = (arrival: Arrival): void => {
      if (!open) return;
      const since = performance.now();
      leave = this.activator.arrive(arrival, {
        admit: (pass, ticket) => stream.write(admission(pass, ticket)),
        refuse: (refusal) => stream.write(rejection(refusal, performance.now() - since)),
      });
    };
    stream.on('end', close).on('cancelled', close).on('error', close);
    stream.on('data', (request: Request) => {
      if (request.request_headers) void this.ready.then(() => hold(arrivalOf(request)));
      else close();
    });
  }
}

function arrivalOf({ request_headers, attributes }: Request): Arrival {
  const headers = new Map(
    request_headers?.headers?.headers.map(({ key, raw_value }) => [key, raw_value.toString('latin1')]),
  );
  const header = (name: string): string => headers.get(name) ?? '';
  // Each cluster rewrites the Host of what it passes here to its own name.
  const from = header(':authority');
  return {
    functionKey: keyOf(header(HEADERS.functionNamespace), header(HEADERS.functionName)),
    envoy: attributes['envoy.filters.http.ext_proc']?.fields[NODE_ATTRIBUTE]?.stringValue ?? '',
    isWebSocket: headers.has('upgrade'),
    headers: Object.fromEntries([...headers].filter(([name]) => CALLER_HEADERS.includes(name))),
    ticket: headers.get(HEADERS.ticket),
    failedCluster: from === MISS_CLUSTER ? undefined : from,
  };
}

function setting(headers: Record<string, string>): HeaderMutation {
  return {
    set_headers: Object.entries(headers).map(([key, value]) => ({
      header: { key, raw_value: Buffer.from(value) },
      append_action: 'OVERWRITE_IF_EXISTS_OR_ADD',
    })),
  };
}

function admission({ cluster, cap }: Pass, ticket: string): ProcessingResponse {
  return {
    request_headers: {
      response: {
        header_mutation: setting({ [HEADERS.pass]: `${cluster} ${cap}` }),
        clear_route_cache: true,
      },
    },
    dynamic_metadata: {
      fields: { [METADATA_NAMESPACE]: { structValue: { fields: { ticket: { stringValue: ticket } } } } },
    },
  };
}

function rejection({ reason, message, executorStatus }: Refusal, heldMs: number): ProcessingResponse {
  const error = executorStatus === undefined ? reason : `${reason} ${executorStatus}`;
  return {
    immediate_response: {
      status: { code: 'InternalServerError' },
      headers: setting({ [HEADERS.error]: error, [HELD_HEADER]: heldMs.toFixed() }),
      body: Buffer.from(message),
    },
  };
}
