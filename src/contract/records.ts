/** Every record that passes between the control plane and the scripts. text-record.ts says how they are written. */
import type { Declaration } from './text-record.js';

const POD = { separator: '=', fields: { number: 'number', address: 'text' } } as const;

/** One version that a call may be sent to. */
const OPTION = {
  separator: ';',
  fields: {
    /** A percentage. */
    weight: 'number',
    version: 'text?',
    /** A `pool` record. */
    pool: 'text',
    timers: 'text?',
    /** Whether its pods are the endpoints of one cluster. */
    isShared: 'flag',
    /** Each has the number of its cluster. */
    pods: { items: POD, separator: ' ' },
  },
} as const;

export const RECORDS = {
  /** From a route, for admission. */
  pool: {
    separator: ' ',
    fields: {
      name: 'text',
      /** How many requests Envoy may put on one of the pool's clusters. */
      cap: 'number',
      /** Admission is to try the pods in the order of the `ranking` header. */
      isRanked: 'flag',
    },
  },

  /** From the hook, for admission: where a held request may go. */
  grant: {
    separator: ' ',
    fields: {
      name: 'text',
      cap: 'number',
      /** Whether the name is that of a `pool`, of a `cluster`, or of a cluster whose twin for `sockets` is meant. */
      kind: 'text',
    },
  },

  /** What a request is counted under. It holds no client's text. */
  series: {
    separator: '|',
    fields: {
      /** Unset for WebSockets and internal calls, which Fission leaves out of `http_requests_*`. */
      inHttpMetrics: 'flag',
      route: 'text',
      method: 'text',
      /** Absent when the router answered. */
      functionKey: 'text?',
      version: 'text?',
    },
  },

  /** For a function with versions or a sticky key. */
  choice: {
    separator: '|',
    fields: {
      functionKey: 'text',
      /** Where the sticky key is: `header` or `queryparam`, and its name with URL escapes. */
      keySource: 'text?',
      keyName: 'text?',
      /** Only an alias has two. */
      options: { items: OPTION, separator: '|' },
    },
  },

  /** A function in the internal listener's list. */
  listing: {
    separator: '\t',
    fields: {
      namespace: 'text?',
      name: 'text?',
      uid: 'text?',
      resourceVersion: 'text?',
      /** How many slashes its path has, up to the part that the function gets. */
      slashes: 'number?',
      /** A `pool` record. */
      pool: 'text?',
      timers: 'text?',
      isRecorded: 'flag',
      /** A `choice` record, which overrules `pool` and `timers`. */
      choice: 'text?',
    },
  },

  /** On a request whose body must be signed. */
  webhook: { separator: ' ', fields: { scheme: 'text', set: 'text', mostBytes: 'number', trigger: 'text' } },

  /** On a request that the control plane is to answer. */
  async: {
    separator: ' ',
    fields: {
      /** `call`, `status` or `admin`. */
      kind: 'text',
      /** How many bytes at the start of the path the route would replace with a slash. */
      strippedBytes: 'number?',
      route: 'text?',
    },
  },
} as const satisfies Record<string, Declaration>;
