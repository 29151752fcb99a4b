/** Random trigger sets, and requests that come close to them. Few words make many near misses. */
import fc from 'fast-check';
import { trigger } from './manifests.js';

const WORDS = [
  'a',
  'b',
  'ab',
  'A',
  'é',
  'éa',
  '😀',
  'a b',
  '%41',
  '%s',
  '%REQ(a)%',
  '"\\',
  ']]',
  '.*',
  '..',
  '$1',
  'n',
];
const VARIABLES = [
  '{x}',
  '{y}',
  '{Long-name}',
  '{n:[0-9]+}',
  '{p:.*}',
  '{q:.+}',
  '{z}.json',
  '{c:.}',
  '{u}{v}',
  '{w:[.-9]+}',
  '{k:a|b|\\d}',
  '{g:(?P<in>a)?b}',
];
const VALUES = [
  ...WORDS.map(encodeURIComponent),
  ...['7', '42', 'a.json', '', '%2F', 'a%2fb', '%FF', '%C3', '%0A', '%01', '%F4%8F%BD%81', '%'],
];
const STEMS = ['', '', '/a', '/api/v1/a/rather/long/common/prefix', '/é/😀'];
const METHODS = ['GET', 'POST', 'OPTIONS'];

const oneOf = (values) => fc.constantFrom(...values);
const mostly = (usual, rare) => fc.oneof({ arbitrary: usual, weight: 3 }, { arbitrary: rare, weight: 1 });

const segment = mostly(
  fc.tuple(oneOf(WORDS), oneOf(['', '', '1', '2', '10'])).map((parts) => parts.join('')),
  oneOf(VARIABLES),
);

const triggerSpec = fc
  .record({
    stem: oneOf(STEMS),
    segments: mostly(fc.array(segment, { minLength: 1, maxLength: 3 }), fc.array(segment, { maxLength: 1 })),
    end: oneOf(['', '', '/']),
    kind: oneOf(['exact', 'exact', 'prefix', 'kept']),
    host: oneOf(['', '', '', 'h.test', 'o.test']),
    methods: mostly(fc.subarray(METHODS, { minLength: 1 }), oneOf([['GET'], []])),
    origin: oneOf([undefined, undefined, 'https://a.test', 'https://b.test']),
    second: fc.nat(9),
  })
  .map(({ stem, segments, end, kind, origin, ...rest }) => {
    const path = [stem, ...segments].join('/') + end || '/';
    const where =
      kind === 'exact'
        ? { relativeurl: path }
        : { relativeurl: '', prefix: path, keepPrefix: kind === 'kept' };
    return { ...rest, ...where, ...(origin && { corsConfig: { allowOrigins: [origin] } }) };
  });

/** Trigger `tN` leads to the function `fN`. */
export function randomTriggers(count, seed) {
  return fc
    .sample(triggerSpec, { numRuns: count, seed, unbiased: true })
    .map(({ second, ...spec }, index) =>
      trigger(
        `t${index}`,
        { ...spec, functionref: { type: 'name', name: `f${index}` } },
        { creationTimestamp: `2020-01-01T00:00:0${second}Z` },
      ),
    );
}

export function randomRequests(triggers, count, seed) {
  const request = fc.record({
    near: oneOf(triggers.map(({ spec }) => spec.prefix ?? spec.relativeurl)),
    values: fc.array(mostly(oneOf(['a', 'b', '7']), oneOf(VALUES)), { minLength: 3, maxLength: 3 }),
    tail: mostly(oneOf(['', '', '/', '//x', '%2Fx', 'b']), oneOf(VALUES.map((value) => `/${value}/x`))),
    query: oneOf(['', '', '?', '?b=%&a=%7e;/x?']),
    method: oneOf(['GET', ...METHODS]),
    host: oneOf(['r.test', 'h.test', 'H.test:80', 'o.test']),
    asks: oneOf([undefined, 'GET', 'POST']),
  });
  return fc
    .sample(request, { numRuns: count, seed, unbiased: true })
    .map(({ near, values, tail, query, asks, ...rest }) => ({
      ...rest,
      path:
        near
          .split(/\{.*?\}/)
          .map(encodeURI)
          .reduce((path, text, at) => path + values[at - 1] + text) +
        tail +
        query,
      headers: asks ? { origin: 'https://a.test', 'access-control-request-method': asks } : {},
    }));
}
