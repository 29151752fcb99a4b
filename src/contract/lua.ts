/** What the scripts in envoy/ get from `require("contract")`. */
import { ADMIN_PATHS, ASYNC_HEADERS, RESTORED_HEADERS } from './async.js';
import {
  CLUSTER_SUFFIXES,
  UNGRANTED_CLUSTER,
  LINGERING_MISS_CLUSTER,
  MISS_CLUSTER,
  NO_CLUSTER,
  REPLICA_CLUSTER,
  SHED_CLUSTER,
} from './clusters.js';
import { ERRORS, OVERLOAD } from './errors.js';
import { HEADERS, NO_HOST, PRIVATE_PREFIX, SINGLE_VALUED, STEP_HEADERS } from './headers.js';
import {
  LONGEST_BODY_SIGNED_IN_ENVOY,
  LONGEST_KEY,
  LONGEST_REQUEST_ID,
  LONGEST_TEMPLATE_PATH,
  SHORTEST_UPLOAD,
  SIGNATURE_SKEW_SECONDS,
} from './limits.js';
import { METADATA, OIDC_CLAIMS } from './metadata.js';
import { RECORDS } from './records.js';
import { SERIES } from './series.js';
import type { Declaration } from './text-record.js';
import { DIRECTORY_ROUTE, SCOPES } from './scopes.js';
import { STICKY } from './sticky.js';

interface OrderedDeclaration {
  [key: string]: string | { name: string; kind: string | { separator: string; items: OrderedDeclaration } }[];
}

/** A Lua table keeps no order among names, so the fields become a list. */
function inOrder({ separator, fields }: Declaration): OrderedDeclaration {
  return {
    separator,
    fields: Object.entries(fields).map(([name, kind]) => ({
      name,
      kind: typeof kind === 'string' ? kind : { ...kind, items: inOrder(kind.items) },
    })),
  };
}

export const LUA_CONTRACT = {
  records: Object.fromEntries(Object.entries(RECORDS).map(([name, record]) => [name, inOrder(record)])),
  series: SERIES,
  reasons: { overload: OVERLOAD },
  headers: { ...HEADERS, ...STEP_HEADERS, privatePrefix: PRIVATE_PREFIX, noHost: NO_HOST },
  singleValued: SINGLE_VALUED,
  metadata: { ...METADATA, oidcClaims: OIDC_CLAIMS },
  async: {
    ...ASYNC_HEADERS,
    restoredNames: Object.fromEntries(RESTORED_HEADERS.names.map((name) => [name, true])),
    restoredPrefix: RESTORED_HEADERS.prefix,
    adminPaths: Object.fromEntries(Object.values(ADMIN_PATHS).map((path) => [path, true])),
  },
  clusters: {
    ...CLUSTER_SUFFIXES,
    miss: MISS_CLUSTER,
    lingeringMiss: LINGERING_MISS_CLUSTER,
    ungranted: UNGRANTED_CLUSTER,
    shed: SHED_CLUSTER,
    none: NO_CLUSTER,
    replica: REPLICA_CLUSTER,
  },
  scopes: { ...SCOPES, directoryRoute: DIRECTORY_ROUTE },
  sticky: STICKY,
  errors: ERRORS,
  limits: {
    longestBodySignedInEnvoy: LONGEST_BODY_SIGNED_IN_ENVOY,
    longestKey: LONGEST_KEY,
    longestRequestId: LONGEST_REQUEST_ID,
    shortestUpload: SHORTEST_UPLOAD,
    longestTemplatePath: LONGEST_TEMPLATE_PATH,
    signatureSkewSeconds: SIGNATURE_SKEW_SECONDS,
  },
};
