/** The most headers that a request or a response may have. A small heap lowers both for requests. */
export const HEADER_LIMITS = { kibibytes: 1024, count: 2000 };

export interface ClientLimits {
  /** From a request's first byte to the end of its headers. */
  headersMs: number;
  /** How long a connection may carry no request. */
  idleMs: number;
  /** How long a client may send none of a body that we wait for, or take none of a reply. */
  stallMs: number;
}

/** header_to_metadata drops a value of 8 KiB. The limit also bounds the work of cutting up a path. */
export const LONGEST_TEMPLATE_PATH = 8191;

/** How far a signed call's timestamp may be from the router's clock. */
export const SIGNATURE_SKEW_SECONDS = 60;

/** A signed call with a longer body is checked by the control plane. */
export const LONGEST_BODY_SIGNED_IN_ENVOY = 64 * 1024;

/** In bytes. Envoy hashes no longer key. */
export const LONGEST_KEY = 1024;

export const LONGEST_REQUEST_ID = 192;

/** A body counts as an upload from this length on. A shorter one costs less memory than the rest of its request. */
export const SHORTEST_UPLOAD = 16 * 1024;

/**
 * How many requests a second an Envoy may report to the control plane. Refusals have their own rate, so that they
 * cannot crowd out failures. A watcher with a filter is given more, since only the control plane can apply it.
 */
export const FEED_RATES = { failed: 20, refused: 20, watched: 200, filtered: 2000 };
