/** Reads cases.yaml as a list of checks, each with objects of its own, so that its first request is a cold one. */
import fs from 'node:fs';
import { parse } from 'yaml';
import { fn, trigger } from '../support/manifests.js';

const LOGIN = {
  AUTH_USERNAME: 'admin',
  AUTH_PASSWORD: 'open sesame',
  JWT_SIGNING_KEY: 'a key that signs the tokens of these checks',
};
const AUTH = {
  auth: { enabled: true, authUriPath: '/auth/login', jwtExpiryTime: 120, jwtIssuer: 'fission' },
};

function objectsOf({ triggers = [], function: spec, namespace = 'default' }, names, marker) {
  const runtime = {
    environment: { name: 'echo', namespace },
    package: { packageref: { name: 'echo', namespace } },
  };
  const routed = (name, target, fields) =>
    trigger(name, { relativeurl: '', functionref: { type: 'name', name: target }, ...fields }, { namespace });
  return [
    ...names.map((name) => fn(name, { ...runtime, ...spec }, { namespace })),
    // Every check has the same three triggers, so none is left over from the check before.
    ...names.map((name, index) =>
      routed(`t${index}`, name, triggers[index] ?? { relativeurl: `/unused/${name}` }),
    ),
    routed('t2', names[0], { relativeurl: marker, methods: ['PUT'] }),
  ];
}

function checkOf(scene, written, number) {
  const functions = { a: `a${number}`, b: `b${number}` };
  const check = JSON.parse(JSON.stringify(written).replaceAll('$a', functions.a));
  const marker = `/conformance/${number}`;
  const conditions = [written.headers, written.env, written.executor, written.internal].filter(Boolean);
  return {
    ...check,
    title: [`${scene.name}: ${written.send}`, ...conditions.map((value) => JSON.stringify(value))].join(' '),
    functions,
    marker,
    objects: objectsOf(scene, Object.values(functions), marker),
    settings: { env: { ...check.env, ...(scene.auth && LOGIN) }, features: scene.auth ? AUTH : {} },
  };
}

/** Those with equal settings come together, since other settings need another router. */
export function readChecks() {
  const scenes = parse(fs.readFileSync(new URL('cases.yaml', import.meta.url), 'utf8'), { merge: true });
  return scenes
    .flatMap((scene) => scene.checks.map((written) => [scene, written]))
    .map(([scene, written], number) => checkOf(scene, written, number))
    .sort((a, b) => JSON.stringify(a.settings).localeCompare(JSON.stringify(b.settings)));
}
