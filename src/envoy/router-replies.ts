import type { Route } from '../generated/envoy/config/route/v3/Route.js';
import type { DataPlaneSettings } from './settings.js';
import { setHeader } from './values.js';

export const PLAIN_TEXT = 'text/plain; charset=utf-8';

function empty(status: number): Route {
  return { direct_response: { status } };
}

function text(status: number, message: string, end = '\n'): Route {
  return {
    direct_response: { status, body: { inline_string: message + end } },
    response_headers_to_add: [setHeader('content-type', PLAIN_TEXT)],
  };
}

function version({ fissionVersion }: DataPlaneSettings): Route {
  const build = JSON.stringify({ Version: fissionVersion }).replaceAll('%', '%%');
  const format = `{"Build":${build},"ServerTime":{"Timezone":"UTC","CurrentTime":"%START_TIME(%Y-%m-%dT%H:%M:%S.%6fZ)%"}}`;
  return {
    direct_response: { status: 200, body_format: { text_format_source: { inline_string: format } } },
    response_headers_to_add: [setHeader('content-type', 'application/json; charset=utf-8')],
  };
}

/** The router's own answers, by the name of the action that route.lua gives. */
export function routerReplies(ready: boolean, settings: DataPlaneSettings): Record<string, Route> {
  return {
    'not-found': text(404, '404 page not found'),
    'method-not-allowed': text(405, '405 method not allowed'),
    'bad-request': text(400, '400 Bad Request', ''),
    'uri-too-long': text(414, '414 a path that matches a template may have at most 8191 bytes'),
    forbidden: text(403, 'cross-origin requests not permitted'),
    preflight: empty(204),
    home: empty(200),
    healthz: empty(200),
    readyz: ready ? empty(200) : text(503, 'the router is shutting down'),
    version: version(settings),
    // The control plane answers a login before it gets this far.
    ...(settings.loginPath && { login: empty(503) }),
  };
}
