/** Fission's API for dead letters and topics, which `fission function dlq` and `fission topic` call. */
import { ADMIN_PATHS } from '../contract/async.js';
import { BUILT_IN_MQ_TYPE } from '../fission/topics.js';
import type { ProcessingResponse } from '../generated/envoy/service/ext_proc/v3/ProcessingResponse.js';
import type { StatusCode } from '../generated/envoy/type/v3/StatusCode.js';
import { withLowerCaseKeys } from '../lib/lower-case-keys.js';
import { reply } from '../xds/processing.js';
import { z } from 'zod';
import type { Context } from './context.js';
import { decodeEnvelope, parseJson, QUEUE } from './envelope.js';
import { firstHeader, jsonReply, type HandlerFactory } from './exchange.js';
import type { DeadLetter } from './store/store.js';
import { faultOf, peek, publish, type Topic } from './topics.js';

const DEAD_LETTER_BODY = { bytes: 1024 * 1024, name: 'DLQ API' };
const EVENT_BODY = { bytes: 256 * 1024, name: 'topic publish' };
const EGRESS_QUEUE = /^mq-egress-[a-z0-9]([a-z0-9-]*[a-z0-9])?$/;
const REDRIVE = withLowerCaseKeys({ ids: z.array(z.string()).nullish() });

/** A fault in the request. Its message is the reply. */
class Refusal extends Error {
  constructor(
    message: string,
    readonly code: StatusCode = 'BadRequest',
  ) {
    super(message);
  }
}

interface AdminRequest {
  query: URLSearchParams;
  contentType: string;
  body: Buffer;
}

interface Endpoint {
  method: 'GET' | 'POST';
  limit?: typeof EVENT_BODY;
  /** The reply when the store fails. */
  failure: ProcessingResponse;
  serve(context: Context, request: AdminRequest): Promise<object>;
}

const text = (code: StatusCode, message: string): ProcessingResponse => reply(code, `${message}\n`);

function queueIn(query: URLSearchParams): string {
  const queue = query.get('queue') || QUEUE;
  if (queue === QUEUE || EGRESS_QUEUE.test(queue)) return queue;
  throw new Refusal('queue must be empty (async invocations) or an mq-egress-<type> egress queue');
}

function limitIn(query: URLSearchParams, usual: number, most: number): number {
  const limit = Number(query.get('limit'));
  return Number.isInteger(limit) && limit > 0 ? Math.min(limit, most) : usual;
}

function topicIn(query: URLSearchParams): Topic {
  const topic = {
    namespace: query.get('namespace') ?? '',
    name: query.get('topic') ?? '',
    mqType: query.get('mqtype') || BUILT_IN_MQ_TYPE,
  };
  const fault = faultOf(topic);
  if (fault) throw new Refusal(fault);
  return topic;
}

/** Fission's API has no such field, and a query may hold a credential. */
const withoutTarget = (letter: DeadLetter): DeadLetter => ({ ...letter, target: undefined });

const ENDPOINTS: Record<keyof typeof ADMIN_PATHS, Endpoint> = {
  list: {
    method: 'GET',
    failure: text('InternalServerError', 'listing dead letters'),
    async serve({ store }, { query }) {
      const limit = limitIn(query, 100, 1000);
      const namespace = query.get('namespace');
      const page = await store.deadLetters(queueIn(query), query.get('token') ?? '', limit);
      const messages = page.filter((letter) => !namespace || letter.namespace === namespace);
      return {
        messages: messages.length > 0 ? messages.map(withoutTarget) : null,
        nextToken: page[limit - 1]?.id,
      };
    },
  },
  show: {
    method: 'GET',
    failure: text('InternalServerError', 'reading dead letters'),
    async serve({ store }, { query }) {
      const queue = queueIn(query);
      const id = query.get('id');
      if (!id) throw new Refusal('id query parameter is required');
      const found = await store.deadLetter(queue, id);
      if (!found) throw new Refusal('dead-lettered message not found', 'NotFound');
      const { body, ...letter } = found;
      return letter.topic
        ? { ...withoutTarget(letter), egressJob: parseJson(body) }
        : { ...withoutTarget(letter), envelope: decodeEnvelope(body) };
    },
  },
  redrive: {
    method: 'POST',
    failure: text('InternalServerError', 'redriving dead letters'),
    async serve(context, { query, body }) {
      const queue = queueIn(query);
      const request = REDRIVE.safeParse(parseJson(body)).data;
      if (!request) throw new Refusal('invalid request body');
      if (!request.ids?.length) throw new Refusal('ids must not be empty');
      const count = await context.store.redrive(queue, request.ids);
      context.onQueued();
      return { count };
    },
  },
  purge: {
    method: 'POST',
    failure: text('InternalServerError', 'purging dead letters'),
    async serve({ store }, { query }) {
      if (query.get('namespace'))
        throw new Refusal("a purge deletes every namespace's dead letters, so it takes no namespace");
      return { count: await store.purge(queueIn(query)) };
    },
  },
  publish: {
    method: 'POST',
    limit: EVENT_BODY,
    failure: text('BadGateway', 'publish failed (see router logs)'),
    async serve(context, { query, contentType, body }) {
      const topic = topicIn(query);
      const publication = await publish(context, topic, contentType, body);
      if (publication === 'unsupported')
        throw new Refusal(`unsupported mqtype: no publish path for ${topic.mqType} on this install`);
      if (publication === 'capped') {
        const message = 'publish failed: topic backlog cap reached (no consumer is draining this topic)';
        throw new Refusal(message, 'TooManyRequests');
      }
      return { published: true };
    },
  },
  peek: {
    method: 'GET',
    failure: text('InternalServerError', 'reading topic'),
    async serve({ store }, { query }) {
      const topic = topicIn(query);
      if (topic.mqType !== BUILT_IN_MQ_TYPE)
        throw new Refusal("a broker's topic cannot be peeked, since its events are in the broker");
      const { head, events } = await peek(store, topic, limitIn(query, 10, 100));
      const shown = events.map(({ seq, type, payload, at }) => ({
        seq,
        type: type || undefined,
        payload: payload.toString('base64'),
        at,
      }));
      return { head, events: shown };
    },
  },
};

const BY_PATH = new Map<string, Endpoint>(
  Object.entries(ADMIN_PATHS).map(([name, path]) => [path, ENDPOINTS[name as keyof typeof ADMIN_PATHS]]),
);

export function adminHandlers(context: Context): HandlerFactory {
  return (head) => {
    const endpoint = BY_PATH.get(head.path);
    if (!endpoint) return { refusal: text('NotFound', '404 page not found') };
    if (head.method !== endpoint.method)
      return { refusal: text('MethodNotAllowed', '405 method not allowed') };
    const { limit = DEAD_LETTER_BODY } = endpoint;
    const request = {
      query: new URLSearchParams(head.query),
      contentType: firstHeader(head, 'content-type'),
    };
    return {
      owner: 'admin',
      mostBodyBytes: limit.bytes,
      tooLarge: text('PayloadTooLarge', `request body exceeds the ${limit.name} limit`),
      answer: (body) =>
        endpoint.serve(context, { ...request, body }).then(
          (value) => jsonReply('OK', value),
          (error: unknown) => (error instanceof Refusal ? text(error.code, error.message) : endpoint.failure),
        ),
    };
  };
}
