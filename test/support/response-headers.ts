/** What a client gets with any answer that has a body. */
export const USUAL_HEADERS = [
  'Connection',
  'Content-Length',
  'Content-Type',
  'Date',
  'Vary',
  'X-Content-Type-Options',
  'X-Fission-Request-Id',
];
