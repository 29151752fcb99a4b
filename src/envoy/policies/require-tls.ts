/** `require-tls`. A plain request that is safe to repeat is redirected, and any other is refused. */
import { OVER_TLS, STEP_HEADERS } from '../../contract/headers.js';
import { amend, textReply } from '../draft.js';
import type { Feature } from '../features/feature.js';
import { needingNoToken } from '../features/tokens.js';
import type { DataPlaneSettings } from '../settings.js';
import { headerMatches, setHeader, unless } from '../values.js';

const IS_PLAIN = unless(headerMatches(STEP_HEADERS.scheme, `(?i)${OVER_TLS}`));

const REFUSAL = textReply(403, '403 Forbidden: the trigger takes only requests over TLS\n');

/**
 * A client that has named the router's own plain port is sent to its TLS port. Any other port is a Service's or a
 * proxy's, of which the router knows nothing, so that client is sent to 443.
 */
function secureUrl({ addresses, tls }: DataPlaneSettings): string {
  const host = String.raw`%CEL(re.extract(request.host, r'^(\[.*\]|[^:]*)', r'\0'))%`;
  const port = tls
    ? `%CEL(request.host.endsWith(':${addresses.public.port}') ? ':${tls.address.port}' : '')%`
    : '';
  return `https://${host}${port}%REQ(${STEP_HEADERS.sentTarget}?:path)%`;
}

export const requireTls: Feature = {
  route(draft, { trigger, settings }) {
    if (!trigger.policies?.requiresTls) return draft;
    // A client must not be asked for its token in the clear.
    const plain = amend(draft, { when: [IS_PLAIN], ...needingNoToken(settings) });
    const redirect = amend(plain, {
      when: [headerMatches(':method', 'GET|HEAD')],
      reply: { status: 308 },
      responseHeaders: [setHeader('location', secureUrl(settings))],
    });
    return [redirect, amend(plain, REFUSAL), draft];
  },
};
