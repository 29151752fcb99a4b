/** Webhooks as their makers sign them. */
import { createHmac } from 'node:crypto';
import { sign } from '@octokit/webhooks-methods';
import { Webhook } from 'standardwebhooks';
import Stripe from 'stripe';

/** It has the form that Standard Webhooks asks for, and the other schemes take any text. */
export const webhookSecret = (seed) => `whsec_${Buffer.from(seed.padEnd(24, '.')).toString('base64')}`;

/** Each gives the headers for a text that is signed at this Unix time. Slack has no library for senders. */
export const SIGNERS = {
  github: async (secret, body) => ({ 'x-hub-signature-256': await sign(secret, body) }),
  stripe: (secret, payload, timestamp) => ({
    'stripe-signature': Stripe.webhooks.generateTestHeaderString({ secret, payload, timestamp }),
  }),
  slack: (secret, body, time) => ({
    'x-slack-request-timestamp': String(time),
    'x-slack-signature': `v0=${createHmac('sha256', secret).update(`v0:${time}:${body}`).digest('hex')}`,
  }),
  standard: (secret, body, time) => ({
    'webhook-id': 'msg_1',
    'webhook-timestamp': String(time),
    'webhook-signature': new Webhook(secret).sign('msg_1', new Date(time * 1000), body),
  }),
};

export async function signedPost(scheme, secret, body, { ageSeconds = 0, headers = {} } = {}) {
  const time = Math.floor(Date.now() / 1000) - ageSeconds;
  return { method: 'POST', body, headers: { ...(await SIGNERS[scheme](secret, body, time)), ...headers } };
}
