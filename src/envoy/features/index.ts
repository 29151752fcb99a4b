import { allowFrom } from '../policies/allow-from.js';
import { apiKeys } from '../policies/api-keys.js';
import { compress } from '../policies/compress.js';
import { declaredLength, unknownLength } from '../policies/max-body.js';
import { oidc } from '../policies/oidc.js';
import { rateLimit, webhookRateLimit } from '../policies/rate-limit.js';
import { refusals } from '../policies/refusals.js';
import { requireTls } from '../policies/require-tls.js';
import { webhook } from '../policies/webhook.js';
import { accessLog } from './access-log.js';
import { admit } from './admit.js';
import { asyncCalls } from './async.js';
import { clientHeaders } from './client-headers.js';
import { cors } from './cors.js';
import { dispatch } from './dispatch.js';
import { errors } from './errors.js';
import type { Feature } from './feature.js';
import { functionHeaders } from './function-headers.js';
import { guard } from './guard.js';
import { handshakes } from './handshakes.js';
import { lingering } from './lingering.js';
import { login } from './login.js';
import { newTraces } from './new-traces.js';
import { operatorFilters } from './operator-filters.js';
import { recording } from './recording.js';
import { requestCounters } from './request-counters.js';
import { requestFeed } from './request-feed.js';
import { responses } from './responses.js';
import { shardEntry, shardReentry } from './shard-entry.js';
import { signatures } from './signatures.js';
import { streaming } from './streaming.js';
import { tokens } from './tokens.js';
import { tracing } from './tracing.js';
import { unusualRequests } from './unusual-requests.js';
import { shedding } from './shedding.js';
import { versions } from './versions.js';

/** In the order in which a request meets their filters. A response meets them the other way round. */
export const FEATURES: readonly Feature[] = [
  // Before the trigger is known.
  lingering,
  clientHeaders,
  guard,
  signatures,
  unusualRequests,
  shardEntry,
  // These may refuse a request. None of them makes it wait, so the routes cannot change between one and the next.
  tokens,
  requireTls,
  allowFrom,
  oidc,
  apiKeys,
  rateLimit,
  declaredLength,
  // The route names its function, and admission chooses a pod.
  functionHeaders,
  versions,
  unknownLength,
  webhook,
  webhookRateLimit,
  streaming,
  operatorFilters,
  admit,
  handshakes,
  // From here on nothing may delay a request to a function, or its pod could fill up meanwhile.
  shardReentry,
  dispatch,
  login,
  asyncCalls,
  compress,
  recording,
  responses,
  tracing,
  // These have no filter.
  newTraces,
  cors,
  refusals,
  shedding,
  errors,
  requestCounters,
  requestFeed,
  accessLog,
];

/** The features that judge a request, and those that then take it to its function. */
export const CHECKS = FEATURES.slice(0, FEATURES.indexOf(functionHeaders));
export const AFTER_CHECKS = FEATURES.slice(CHECKS.length);
