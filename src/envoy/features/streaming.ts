/** The timers of a function with `streaming`. They take the place of `functionTimeout`, which is on its clusters. */
import { FILTERS } from '../../contract/filters.js';
import { STEP_HEADERS } from '../../contract/headers.js';
import { TIMER_METADATA } from '../../contract/metadata.js';
import type { FissionFunction } from '../../fission/objects.js';
import { formatDuration } from '../../lib/duration.js';
import { RETRY_VIA_HOOK } from '../attempts.js';
import { amend, type Draft } from '../draft.js';
import { streamBytes } from '../memory.js';
import { bufferFilter, compositeFilter, onRoute, running } from '../processors.js';
import type { DataPlaneSettings } from '../settings.js';
import { duration, hasHeader, lacksHeader, lengthFrom, textStruct, unless } from '../values.js';
import type { Feature, ListenerContext } from './feature.js';
import { REENTRY } from './shard-entry.js';

/** A call has been idle for too long when its function has sent nothing for this long. */
export function idleMsOf({ streaming }: FissionFunction, settings: DataPlaneSettings): number | undefined {
  return streaming && (streaming.idleSeconds * 1000 || Math.ceil(settings.streamIdleMs));
}

/** `IDLE/MAX` in milliseconds, where 0 is no limit. Absent for a function that does not stream. */
export function timersOf(fn: FissionFunction, settings: DataPlaneSettings): string | undefined {
  return fn.streaming && `${idleMsOf(fn, settings) ?? 0}/${fn.streaming.maxSeconds * 1000}`;
}

/**
 * The route's `idle_timeout` shrinks when memory is short, and would then end calls that are merely quiet.
 * `per_try_idle_timeout` does not shrink, but starts only when the whole request has come. So a body that fits the buffer
 * is read first, and the call then switches to `per_try_idle_timeout`. Any other body keeps `idle_timeout`.
 */
export function withTimers(
  draft: Draft,
  timers: string,
  { listener, settings: { memory, signatures } }: ListenerContext,
): Draft[] {
  const [idleMs = 0, maxMs = 0] = timers.split('/').map(Number);
  const texts = {
    // envoy/respond.lua reads this one.
    streams: 'yes',
    stream_idle: formatDuration(idleMs),
    stream_max_duration: formatDuration(maxMs),
  };
  const timed = amend(draft, {
    action: { idle_timeout: duration(idleMs), max_stream_duration: { max_stream_duration: duration(maxMs) } },
    metadata: { [TIMER_METADATA]: textStruct(Object.entries(texts)) },
  });
  const most = streamBytes(memory);
  const reading = amend(timed, {
    when: [lacksHeader(STEP_HEADERS.chunked), unless(lengthFrom(most))],
    filters: {
      [FILTERS.wholeBody]: onRoute({ on_no_match: running(bufferFilter(most)) }),
      ...(listener === 'public' && REENTRY),
    },
  });
  const whole = amend(reading, {
    // The route is matched with this header only after the filter has read the body.
    when: [hasHeader(STEP_HEADERS.pool)],
    action: {
      idle_timeout: duration(0),
      retry_policy: { ...RETRY_VIA_HOOK, per_try_idle_timeout: duration(idleMs) },
    },
  });
  // A WebSocket has no idle timer, however quiet it is.
  const socket = amend(timed, { when: [hasHeader('upgrade')], action: { idle_timeout: duration(0) } });
  // On the internal listener only the check of a signature reads a body first.
  if (listener === 'internal') return signatures ? [socket, whole, timed] : [socket, timed];
  return [socket, whole, reading, timed];
}

export const streaming: Feature = {
  filters: ({ listener }) =>
    listener === 'public' ? [{ ...compositeFilter(FILTERS.wholeBody), disabled: true }] : [],

  route(draft, { fn, settings }) {
    const timers = timersOf(fn, settings);
    if (!timers) return draft;
    return withTimers(amend(draft, { headers: { [STEP_HEADERS.timers]: timers } }), timers, {
      listener: 'public',
      settings,
    });
  },

  listing: ({ fn }, settings) => ({ timers: timersOf(fn, settings) }),
};
