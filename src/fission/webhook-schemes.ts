/** How each maker signs a webhook. All take the HMAC-SHA256 of a preamble and the raw body. */

/** What a request's headers say of its body. */
export interface Signed {
  preamble: string;
  /** In Unix seconds, if the scheme has a time limit. */
  timestamp?: string;
  /** Any one may be right. */
  signatures: string[];
}

export interface WebhookScheme {
  /** A request without all of these is refused at once. `read` gets their values in this order. */
  headers: string[];
  read(values: string[]): Signed;
  encoding: 'hex' | 'base64';
  /** Returns undefined for a text that is not `keyForm`. */
  readKey: (text: string) => Buffer | undefined;
  keyForm: string;
}

/** Stripe, Slack and the libraries of Standard Webhooks all allow five minutes. */
export const TOLERANCE_SECONDS = 300;

/** What follows the label, in each item that begins with it. */
const labelled = (label: string, items: string[]): string[] =>
  items.flatMap((item) => (item.startsWith(label) ? item.slice(label.length) : []));

const TEXT_KEYS = { encoding: 'hex', readKey: (text: string) => Buffer.from(text), keyForm: 'text' } as const;

const schemes = {
  github: {
    ...TEXT_KEYS,
    headers: ['x-hub-signature-256'],
    read: (values) => ({ preamble: '', signatures: labelled('sha256=', values) }),
  },
  stripe: {
    ...TEXT_KEYS,
    headers: ['stripe-signature'],
    read([header = '']) {
      const items = header.split(',').map((item) => item.trim());
      const [timestamp = ''] = labelled('t=', items);
      return { preamble: `${timestamp}.`, timestamp, signatures: labelled('v1=', items) };
    },
  },
  slack: {
    ...TEXT_KEYS,
    headers: ['x-slack-request-timestamp', 'x-slack-signature'],
    read: ([timestamp = '', signature = '']) => ({
      preamble: `v0:${timestamp}:`,
      timestamp,
      signatures: labelled('v0=', [signature]),
    }),
  },
  standard: {
    headers: ['webhook-id', 'webhook-timestamp', 'webhook-signature'],
    read: ([id = '', timestamp = '', signatures = '']) => ({
      preamble: `${id}.${timestamp}.`,
      timestamp,
      signatures: labelled('v1,', signatures.split(' ')),
    }),
    encoding: 'base64',
    // Node would decode any text, and might make an empty key of it, or a secret of a public key.
    readKey(text) {
      const [, encoded] = /^(?:whsec_)?([A-Za-z0-9+/]{2,}={0,2})$/.exec(text.trim()) ?? [];
      return encoded === undefined ? undefined : Buffer.from(encoded, 'base64');
    },
    keyForm: 'a secret in Base64, with or without whsec_ before it',
  },
} satisfies Record<string, WebhookScheme>;

export interface Webhook {
  scheme: keyof typeof schemes;
  set: string;
}

export const WEBHOOK_SCHEMES: Record<Webhook['scheme'], WebhookScheme> = schemes;

export const isWebhookScheme = (name: string): name is Webhook['scheme'] => Object.hasOwn(schemes, name);
