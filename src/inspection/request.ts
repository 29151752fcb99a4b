import { UserError } from '../lib/errors.js';
import { isHttpToken, parseHeaderLine } from '../lib/header-line.js';
import type { Request } from '../routing/explain/match.js';

/** `new URL` is not used, because it resolves dot segments, and the router matches a path as it is sent. */
const URL_OR_PATH = /^(?:(?:http|ws)s?:\/\/(?:[^/?#]*@)?([^/?#]+)|(?=\/))([^#]*)/i;
/** A URL that lacks its scheme. One bare word is more likely a path that lacks its slash. */
const BARE_HOST = /^(?:(?:localhost|[\w-]+(?:\.[\w-]*)+|\[[\da-f:.]+\])(?::\d+)?|[\w-]+:\d+)(?:[/?#]|$)/i;

/** What a user asks to have explained. */
export interface Question {
  request: Request;
  /** The port that the URL names. */
  port?: number;
  /** Whether the user asked for the internal listener, whatever the port. */
  internal: boolean;
  /** Whether the URL says that the request comes without TLS. */
  isPlain?: boolean;
}

/** Reads a URL or a path as the request that a client would send for it. */
export function parseQuestion(
  method: string,
  url: string,
  headerLines: string[],
  internal: boolean,
): Question {
  if (!isHttpToken(method))
    throw new UserError(`${JSON.stringify(method)} is not an HTTP method, such as GET.`);
  const [, authority = 'localhost', target] =
    URL_OR_PATH.exec(BARE_HOST.test(url) ? `http://${url}` : url) ?? [];
  if (target === undefined) {
    throw new UserError(
      `${JSON.stringify(url)} is neither a path such as /hello nor a URL such as http://example.com/hello.`,
    );
  }
  const headers = Object.fromEntries(
    headerLines.map(parseHeaderLine).map(([name, value]) => [name.toLowerCase(), value]),
  );
  const path = target.replace(/[^!-~]+/g, encodeURIComponent);
  const port = /:(\d+)$/.exec(authority)?.[1];
  const request = {
    method: method.toUpperCase(),
    host: headers.host ?? authority,
    path: path.startsWith('/') ? path : `/${path}`,
    headers,
  };
  return {
    request,
    port: port === undefined ? undefined : Number(port),
    internal,
    isPlain: /^(http|ws):/i.test(url),
  };
}
