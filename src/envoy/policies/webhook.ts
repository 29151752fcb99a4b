/**
 * `webhook`. The control plane hashes a copy of the body as it comes, while a buffer holds the request back. An RBAC
 * filter then refuses what the control plane has not vouched for. src/auth/webhooks.ts is the other half.
 */
import { FILTERS } from '../../contract/filters.js';
import { STEP_HEADERS } from '../../contract/headers.js';
import { MOST_WEBHOOK_BYTES, WEBHOOK_VERIFIED } from '../../contract/processors.js';
import { RECORDS } from '../../contract/records.js';
import { writeRecord } from '../../contract/text-record.js';
import { WEBHOOK_SCHEMES } from '../../fission/webhook-schemes.js';
import { amend, TURNED_ON } from '../draft.js';
import type { Feature } from '../features/feature.js';
import { REENTRY } from '../features/shard-entry.js';
import { duration, hasHeader, headerIs, lacksHeader, unless } from '../values.js';
import { verifyingFilters, verifyingNames } from '../verifying.js';
import { allowOnly, rbacFilter } from './rbac.js';

const SHOWN = [
  ...['content-length', STEP_HEADERS.webhook],
  ...Object.values(WEBHOOK_SCHEMES).flatMap(({ headers }) => headers),
];

const BODY_TERMS = { namespace: WEBHOOK_VERIFIED.namespace, mostBytes: MOST_WEBHOOK_BYTES, mustFit: true };

const HAD_NO_UPGRADE = unless(headerIs(STEP_HEADERS.prepared, 'upgrade'));

const VOUCHED_FOR = allowOnly('webhook', {
  sourced_metadata: {
    metadata_matcher: {
      filter: WEBHOOK_VERIFIED.namespace,
      path: [{ key: WEBHOOK_VERIFIED.key }],
      value: { bool_match: true },
    },
  },
});

const CHECKS = {
  ...Object.fromEntries(verifyingNames('webhook').map((name) => [name, TURNED_ON])),
  [FILTERS.webhookVerdict]: VOUCHED_FOR,
  ...REENTRY,
};

export const webhook: Feature = {
  filters({ listener, settings }) {
    if (listener !== 'public') return [];
    // The refusal is there without the setting too: a draining listener gets the routes of a router that has it.
    const checks = settings.keys
      ? [
          rbacFilter(FILTERS.webhookHeaders),
          ...verifyingFilters('webhook', STEP_HEADERS.webhook, SHOWN, BODY_TERMS, settings.memory),
        ]
      : [];
    return [...checks, rbacFilter(FILTERS.webhookVerdict)];
  },

  route(draft, { trigger, settings }) {
    const { webhook: wanted, maxBodyBytes = Infinity } = trigger.policies ?? {};
    if (!wanted) return draft;
    // Envoy never tells a filter that the body of an upgrade request has ended, so such a body cannot be checked.
    const conditions = [
      ...WEBHOOK_SCHEMES[wanted.scheme].headers.map(hasHeader),
      lacksHeader('upgrade'),
      HAD_NO_UPGRADE,
    ];
    const mayBeSigned = { and_ids: { ids: conditions.map((header) => ({ header })) } };
    const terms = { ...wanted, trigger: trigger.key, mostBytes: Math.min(maxBodyBytes, MOST_WEBHOOK_BYTES) };
    const checked = amend(draft, {
      headers: { [STEP_HEADERS.webhook]: writeRecord(RECORDS.webhook, terms) },
      filters: { [FILTERS.webhookHeaders]: allowOnly('webhook', mayBeSigned), ...CHECKS },
    });
    // While the body is read, the request has the stall timer, which shrinks when memory is short.
    const reading = amend(checked, {
      when: [lacksHeader(STEP_HEADERS.pool)],
      action: { idle_timeout: duration(settings.clients.stallMs) },
    });
    return [reading, checked];
  },
};
