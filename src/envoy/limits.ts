/** Of a request, and of a response. */
export const HEADER_LIMITS = { kibibytes: 1024, count: 2000 };

export interface ClientLimits {
  /** From a request's first byte to the end of its headers. */
  headersMs: number;
  /** How long a connection may carry no request. */
  idleMs: number;
}
