/** How the hook tells Envoy of a grant or a refusal. That depends on the listener in which the request waits. */
import { HEADERS, STEP_HEADERS, TIMEOUT_HEADER } from '../contract/headers.js';
import { METADATA } from '../contract/metadata.js';
import { RECORDS } from '../contract/records.js';
import { writeRecord } from '../contract/text-record.js';
import type { ProcessingResponse } from '../generated/envoy/service/ext_proc/v3/ProcessingResponse.js';
import type { Value } from '../generated/google/protobuf/Value.js';
import { goJson } from '../lib/go-json.js';
import { settingHeaders } from '../xds/processing.js';
import type { Grant, Refusal } from './held-request.js';

interface Granted {
  grant: Grant;
  retryId: string;
  heldMs: number;
}

type Refused = Refusal & { heldMs: number };

export interface HookAnswers {
  granting(granted: Granted): ProcessingResponse;
  refusing(refused: Refused): ProcessingResponse;
}

type Texts = Record<string, string>;

/** A grant as envoy/admit.lua reads it. */
export const grantHeader = ({ to, name, cap }: Grant): string =>
  writeRecord(RECORDS.grant, { name, cap, kind: to });

function grantHeaders(grant: Grant): Texts {
  const headers: Texts = { [STEP_HEADERS.grant]: grantHeader(grant) };
  if (grant.handshakeMs) headers[TIMEOUT_HEADER] = String(grant.handshakeMs);
  return headers;
}

const struct = (texts: Texts): Value => ({
  structValue: {
    fields: Object.fromEntries(Object.entries(texts).map(([key, stringValue]) => [key, { stringValue }])),
  },
});

const notesOn = ({ retryId, heldMs }: Granted): Record<string, Value> => ({
  [METADATA.hook]: struct({ retry_id: retryId, held_ms: heldMs.toFixed() }),
});

export const IN_HOLDING: HookAnswers = {
  granting: (granted) => ({
    request_headers: {
      response: { header_mutation: settingHeaders(grantHeaders(granted.grant)), clear_route_cache: true },
    },
    dynamic_metadata: { fields: notesOn(granted) },
  }),
  refusing: ({ reason, message, executorStatus, heldMs }) => ({
    immediate_response: {
      status: { code: 'InternalServerError' },
      headers: settingHeaders({
        [HEADERS.error]: executorStatus === undefined ? reason : `${reason} ${executorStatus}`,
        [HEADERS.message]: goJson(message),
        [HEADERS.held]: heldMs.toFixed(),
      }),
      body: Buffer.from(message),
    },
  }),
};

/** Has the next filter set the headers. If ext_proc did, it would fail a request that is near the limits on headers. */
const byMetadata = (headers: Texts, notes = {}): ProcessingResponse => ({
  request_headers: {},
  dynamic_metadata: { fields: { ...notes, [METADATA.hookHeaders]: struct(headers) } },
});

/**
 * For a WebSocket's handshake, which waits in the listener that it came to. A refused one takes its refusal to the holding
 * listener, since only that listener makes, counts and traces the activator's errors.
 */
export const OUTSIDE_HOLDING: HookAnswers = {
  granting: (granted) => byMetadata(grantHeaders(granted.grant), notesOn(granted)),
  refusing: (refused) =>
    byMetadata({ [HEADERS.hookRefusal]: Buffer.from(JSON.stringify(refused)).toString('base64') }),
};

export const readRefusal = (header: string): Refused =>
  JSON.parse(Buffer.from(header, 'base64').toString()) as Refused;
