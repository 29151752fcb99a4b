/** `max-body`. A route refuses a body that declares too much. One of unknown length is counted as it comes. */
import { FILTERS } from '../../contract/filters.js';
import { STEP_HEADERS } from '../../contract/headers.js';
import type { TypedExtensionConfig } from '../../generated/envoy/config/core/v3/TypedExtensionConfig.js';
import type { Packed } from '../../xds/protobuf.js';
import { amend, textReply } from '../draft.js';
import type { Feature } from '../features/feature.js';
import { streamBytes } from '../memory.js';
import { bufferFilter, compositeFilter, ifHeader, onRoute, running, SKIPPING } from '../processors.js';
import { duration, extension, hasHeader, lacksHeader, lengthFrom } from '../values.js';

export const TOO_LARGE = "413 Payload Too Large: the body exceeds the trigger's max-body\n";

export const declaredLength: Feature = {
  route(draft, { trigger }) {
    const most = trigger.policies?.maxBodyBytes;
    if (most === undefined) return draft;
    return [amend(draft, { ...textReply(413, TOO_LARGE), when: [lengthFrom(most + 1)] }), draft];
  },
};

function counter(most: number): TypedExtensionConfig {
  const type = 'envoy.extensions.filters.http.body_size_limit.v3.BodySizeLimit';
  return extension('envoy.filters.http.body_size_limit', type, { max_request_bytes: { value: most } });
}

function bodyLimit(most: number, isReadFirst: boolean): Packed {
  const matchers = [
    // A WebSocket's messages do not count as a body.
    ifHeader('upgrade', SKIPPING),
    ...(isReadFirst ? [ifHeader(STEP_HEADERS.chunked, running(bufferFilter(most)))] : []),
  ];
  return onRoute({ matcher_list: { matchers }, on_no_match: running(counter(most)) });
}

/**
 * Reading a body first keeps one that is refused from waking a pod. That is not done for a stream, nor for a limit
 * above what any request may buffer, since Envoy cannot shed a body that a filter holds.
 */
export const unknownLength: Feature = {
  filters: (context) =>
    context.listener === 'public' ? [{ ...compositeFilter(FILTERS.bodyLimit), disabled: true }] : [],

  route(draft, { trigger, fn, settings }) {
    const most = trigger.policies?.maxBodyBytes;
    if (most === undefined) return draft;
    const isReadFirst = !fn.protocol && most <= streamBytes(settings.memory);
    const limited = amend(draft, { filters: { [FILTERS.bodyLimit]: bodyLimit(most, isReadFirst) } });
    if (!isReadFirst) return limited;
    // No pod's timer runs while the body is read, so this route has the stall timer. The request keeps it until
    // admission.
    const reading = amend(limited, {
      when: [hasHeader(STEP_HEADERS.chunked), lacksHeader(STEP_HEADERS.pool)],
      action: { idle_timeout: duration(settings.clients.stallMs) },
    });
    return [reading, limited];
  },
};
