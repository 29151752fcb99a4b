/**
 * Tokens, configurations and keys in the shapes that real providers give them. No real provider is called: those with
 * a real issuer have a `jwksUri` on this machine, and the others are under `.test`, behind a proxy.
 */
import assert from 'node:assert/strict';
import { createPrivateKey, generateKeyPairSync } from 'node:crypto';
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import net from 'node:net';
import os from 'node:os';
import path from 'node:path';
import { after, before, test } from 'node:test';
import { writeCertificate } from '../support/certificates.js';
import { guarded } from '../support/manifests.js';
import { scrapeUntil } from '../support/metrics.js';
import { signingKey } from '../support/openid.js';
import { published, standIn, tokenOf } from '../support/openid-stand-in.js';
import { startRouter } from '../support/router.js';

const TENANT = '0b5c7d1e-2f34-4a56-8b90-1c2d3e4f5a6b';
const [API, CLIENT] = ['https://api.test', '4kq8m2x7p1v5t9c3b6n0z8r2jd'];
const CONFIGURATION = '.well-known/openid-configuration';
const ISSUERS = {
  auth0: 'https://shop.auth0.test/',
  okta: 'https://shop.okta.test/oauth2/default',
  cognito: 'https://cognito.test/eu-west-1_AbCdEfGhI',
  keycloak: 'https://keycloak.test/realms/shop',
  kubernetes: 'https://cluster.test',
  entra: `https://login.microsoftonline.com/${TENANT}/v2.0`,
  google: 'https://accounts.google.com',
  firebase: 'https://securetoken.google.com/shop',
  odd: 'odd',
};
const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'providers-'));
const key = { ...signingKey(), kid: 'a+b/c=' };
const jwkOf = (type, options, more) => ({
  ...generateKeyPairSync(type, options).privateKey.export({ format: 'jwk' }),
  ...more,
});
const curved = jwkOf('ec', { namedCurve: 'P-521' }, { kid: 'curved', alg: 'ES512' });
const edwards = jwkOf('ed25519', {}, { kid: 'edwards', alg: 'EdDSA' });
const forEncryption = { ...signingKey(), kid: 'encryption' };
const tunnels = [];
let router, secure, plain, proxy, firebaseKey;

function publishKeys() {
  const usual = published(key);
  const withCertificate = { ...usual, x5t: 'dGh1bWJwcmludA', x5c: ['MIIC+jCCAeKgAwIBAgIJ'] };
  const keySets = {
    auth0: [withCertificate],
    okta: [usual],
    cognito: [usual],
    keycloak: [{ ...published(forEncryption), alg: 'RSA-OAEP', use: 'enc' }, withCertificate],
  };
  for (const [name, keys] of Object.entries(keySets)) {
    const { origin, pathname } = new URL(ISSUERS[name]);
    secure.answers[path.join(pathname, CONFIGURATION)] = {
      issuer: ISSUERS[name],
      jwks_uri: `${origin}/${name}`,
    };
    secure.answers[`/${name}`] = { keys };
  }
  secure.answers['/openid/v1/jwks'] = (response, { headers }) =>
    response
      .writeHead(headers.authorization === 'Bearer account' ? 200 : 403, {
        'content-type': 'application/jwk-set+json',
      })
      .end(JSON.stringify({ keys: [usual] }));
  writeCertificate(path.join(folder, 'firebase'), undefined, { type: 'rsa' });
  const [certificate, pem] = ['crt', 'key'].map((end) =>
    fs.readFileSync(`${folder}/firebase/tls.${end}`, 'utf8'),
  );
  firebaseKey = { ...createPrivateKey(pem).export({ format: 'jwk' }), kid: 'fire', alg: 'RS256' };
  Object.assign(plain.answers, {
    '/entra': { keys: [{ ...withCertificate, alg: undefined, issuer: ISSUERS.entra }] },
    '/google': { keys: [usual] },
    '/firebase': { fire: certificate },
    '/odd': {
      keys: [
        {
          ...usual,
          n: Buffer.from(`00${Buffer.from(key.n, 'base64url').toString('hex')}`, 'hex').toString('base64'),
          use: null,
        },
        { ...published(curved), crv: undefined },
        { ...published(edwards), alg: null },
        { kty: 'oct', k: 'c2VjcmV0', kid: 'shared' },
        published(jwkOf('rsa', { modulusLength: 1024 }, { kid: 'weak', alg: 'RS256' })),
        null,
      ],
    },
    // Envoy would reject the filter, and so every provider's keys, for a set that has only this key.
    '/exponent': { keys: [{ ...usual, e: 'EQ' }] },
  });
}

/** Leads every tunnel to the HTTPS stand-in. */
async function startProxy() {
  const server = http.createServer().on('connect', ({ url, headers }, client) => {
    tunnels.push([url, headers['proxy-authorization']]);
    const provider = net.connect(secure.port, '127.0.0.1', () => client.write('HTTP/1.1 200 OK\r\n\r\n'));
    for (const socket of [client, provider]) socket.unref().on('error', () => {});
    client.pipe(provider).pipe(client);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return server;
}

before(async () => {
  const hosts = ['shop.auth0', 'shop.okta', 'cognito', 'keycloak', 'cluster'];
  writeCertificate(folder, hosts.map((host) => `DNS:${host}.test`).join());
  const caFile = path.join(folder, 'tls.crt');
  secure = await standIn({
    cert: fs.readFileSync(caFile),
    key: fs.readFileSync(path.join(folder, 'tls.key')),
  });
  [plain, proxy] = [await standIn(), await startProxy()];
  publishKeys();
  const tokenFile = path.join(folder, 'token');
  fs.writeFileSync(tokenFile, 'account\n');
  const providers = Object.fromEntries(
    Object.entries({ ...ISSUERS, exponent: 'exponent' }).map(([name, issuer]) => [
      name,
      {
        issuer,
        audiences: [API, CLIENT],
        ...(issuer.includes('.test') ? { caFile } : { jwksUri: `${plain.url}/${name}` }),
      },
    ]),
  );
  providers.auth0.issuer = 'https://shop.auth0.test';
  Object.assign(providers.kubernetes, { tokenFile, jwksUri: `${ISSUERS.kubernetes}/openid/v1/jwks` });
  providers.untrusted = { issuer: ISSUERS.okta, audiences: API };
  providers.other = { ...providers.okta, audiences: 'other' };
  fs.writeFileSync(path.join(folder, 'providers.yaml'), JSON.stringify(providers));
  const claims = {
    auth0: 'permissions=read:orders, https://shop.test/claims.plan=gold',
    okta: 'scp=orders.read',
    cognito: 'cognito:groups=staff, token_use=access',
    keycloak: 'resource_access.shop.example.com.roles=admin',
    kubernetes: 'kubernetes.io.serviceaccount.name=builder',
    entra: 'scp=Orders.Read, scp=Orders.Write',
  };
  router = await startRouter({
    env: {
      FISSION_ENVOY_OIDC_FILE: path.join(folder, 'providers.yaml'),
      HTTPS_PROXY: `me:secret@127.0.0.1:${proxy.address().port}`,
    },
    objects: [
      ...Object.keys(providers).map((auth) =>
        guarded(auth, { auth, 'require-claims': claims[auth] ?? 'none' }),
      ),
      guarded('each', { auth: 'odd', 'rate-limit': '1/h', 'rate-limit-by': 'claim:kubernetes.io.namespace' }),
      guarded('present', { auth: 'odd', 'require-claims': 'a.b' }),
      guarded('numbers', { auth: 'odd', 'require-claims': 'id=9007199254740991, level=-1.5' }),
      guarded('ldap', { auth: 'odd', 'require-claims': 'groups="CN=Admins,OU=Groups", level=1' }),
      ...['role!=guest', 'scope=a b', 'a="b'].map((text, n) =>
        guarded(`vain${n}`, { auth: 'odd', 'require-claims': text }),
      ),
      guarded('huge', { auth: 'odd', 'require-claims': 'id=9007199254740993' }),
    ],
  });
  for (const provider of Object.keys(ISSUERS))
    await scrapeUntil(router, 'fission_envoy_oidc_provider_up', { provider }, 1);
});
after(async () => {
  await router?.stop();
  for (const server of [secure, plain, proxy]) server?.close();
  fs.rmSync(folder, { recursive: true });
});

const call = (target, authorization) =>
  router.get(`/${target}`, { headers: authorization ? { authorization } : {} });
const statusOf = async (target, claims, signer = key) =>
  (await call(target, await tokenOf(signer, { iss: ISSUERS[target] ?? 'odd', aud: API, ...claims }))).status;

const COGNITO = { aud: undefined, client_id: CLIENT, token_use: 'access', 'cognito:groups': ['staff'] };

test("each provider's tokens pass, and its claims can be required", async () => {
  for (const [name, claims] of [
    [
      'auth0',
      {
        aud: [API, `${ISSUERS.auth0}userinfo`],
        permissions: ['read:orders'],
        'https://shop.test/claims': { plan: 'gold' },
      },
    ],
    ['okta', { ver: 1, cid: CLIENT, scp: ['openid', 'orders.read'] }],
    ['cognito', COGNITO],
    ['keycloak', { aud: [CLIENT, 'account'], resource_access: { 'shop.example.com': { roles: ['admin'] } } }],
    ['kubernetes', { aud: [API], 'kubernetes.io': { namespace: 'ci', serviceaccount: { name: 'builder' } } }],
    ['entra', { aud: CLIENT, ver: '2.0', scp: 'Orders.Read Orders.Write' }],
    ['entra', { iss: `https://sts.windows.net/${TENANT}/`, ver: '1.0', scp: 'Orders.Write Orders.Read' }],
  ]) {
    assert.equal(await statusOf(name, claims), 200, name);
    assert.equal(await statusOf(name, { iss: claims.iss ?? ISSUERS[name] }), 403, name);
  }
  for (const iss of [ISSUERS.google, 'accounts.google.com']) {
    const { json } = await call('google', await tokenOf(key, { iss, aud: CLIENT }));
    assert.equal(JSON.parse(Buffer.from(json.headers['x-fission-envoy-claims'], 'base64url')).iss, iss);
  }
  assert.equal(await statusOf('firebase', {}, firebaseKey), 200);
  assert.equal(await statusOf('entra', { iss: `https://sts.windows.net/${TENANT.replace('0', '1')}/` }), 401);
  assert.equal(await statusOf('keycloak', {}, forEncryption), 401);
});

test('providers are reached through HTTPS_PROXY, and only with a certificate that is trusted', async () => {
  assert.deepEqual(tunnels.find(([url]) => url === 'cognito.test:443')?.[1], `Basic ${btoa('me:secret')}`);
  assert.equal(await statusOf('untrusted', { iss: ISSUERS.okta }), 503);
  const withToken = secure.requests.filter(({ headers }) => headers.authorization);
  assert.deepEqual([...new Set(withToken.map(({ headers }) => headers.host))], ['cluster.test']);
});

test('a key is used however it is written, unless it is weak or shared', async () => {
  for (const signer of [key, curved, edwards])
    assert.equal(await statusOf('odd', {}, signer), 200, signer.kid);
  await scrapeUntil(router, 'fission_envoy_oidc_provider_keys', { provider: 'odd' }, 3);
  assert.equal(await statusOf('exponent', { iss: 'exponent' }), 503);
});

test('an audience must match exactly, and client_id counts only for a token without aud', async () => {
  for (const [claims, status] of [
    [{ aud: undefined, client_id: CLIENT }, 200],
    [{ aud: undefined, client_id: 'another' }, 401],
    [{ aud: undefined }, 401],
    [{ aud: undefined, azp: CLIENT }, 401],
    [{ aud: 'another', client_id: CLIENT }, 401],
    [{ aud: ['another'], client_id: CLIENT }, 401],
    [{ aud: '', client_id: CLIENT }, 401],
    [{ aud: `${API}.evil` }, 401],
    ...[`${API}/`, 'api.test', 'http://api.test', `https://${CLIENT}`].map((aud) => [{ aud }, 401]),
    [{ aud: API, client_id: 'another' }, 200],
  ])
    assert.equal(await statusOf('odd', claims), status, JSON.stringify(claims));
  assert.equal(await statusOf('other', { iss: ISSUERS.okta }), 401);
  assert.equal(await statusOf('other', { iss: ISSUERS.okta, aud: 'other' }), 200);
  await scrapeUntil(
    router,
    'fission_envoy_policy_refusals_total',
    { trigger_name: 'other', policy: 'auth' },
    1,
  );
});

test('the scheme may be in any letter case, and nothing else may stand beside the token', async () => {
  const good = await tokenOf(key, { iss: 'odd', aud: API });
  const token = good.slice('Bearer '.length);
  for (const scheme of ['bearer', 'BEARER', 'bEaReR '])
    assert.equal((await call('odd', `${scheme} ${token}`)).status, 200);
  const forged = await tokenOf({ ...signingKey('ec'), kid: key.kid }, { iss: 'odd', aud: API });
  for (const authorization of [
    token,
    `Basic ${token}`,
    `${forged.slice('Bearer '.length)} ${token}`,
    `${forged} ${token}`,
    `${good} ${forged}`,
    `${good}=${forged.slice('Bearer '.length)}`,
    [forged, good],
    [forged.toLowerCase(), good],
  ])
    assert.equal((await call('odd', authorization)).status, 401, String(authorization));
  assert.equal((await call('odd', [good, forged])).json.headers.authorization, good);
});

test('each refusal says in WWW-Authenticate what the caller lacks', async () => {
  const challengeTo = async (target, claims) => {
    const authorization =
      typeof claims === 'object' ? await tokenOf(key, { iss: ISSUERS[target], aud: API, ...claims }) : claims;
    const { status, headers, text } = await call(`${target}?q="`, authorization);
    return [status, headers['www-authenticate']?.replace('Bearer realm="fission"', ''), text];
  };
  const invalid = ', error="invalid_token"';
  const lacking = '403 Forbidden: the token lacks a claim that the trigger requires\n';
  assert.deepEqual(await challengeTo('entra', undefined), [401, '', 'Jwt is missing']);
  assert.deepEqual(await challengeTo('entra', 'Basic bWU6c2VjcmV0'), [401, '', 'Jwt is missing']);
  assert.deepEqual(await challengeTo('entra', { exp: 1 }), [401, invalid, 'Jwt is expired']);
  assert.deepEqual(await challengeTo('entra', { aud: 'x' }), [
    401,
    invalid,
    'Audiences in Jwt are not allowed',
  ]);
  assert.deepEqual(await challengeTo('entra', { scp: 'Orders.Read' }), [
    403,
    ', error="insufficient_scope", scope="Orders.Read Orders.Write"',
    lacking,
  ]);
  assert.deepEqual(await challengeTo('cognito', {}), [403, ', error="insufficient_scope"', lacking]);
});

const long = (middle) => `${'a'.repeat(5000)}${middle}${'a'.repeat(5000)}`;
const VALUES = [
  ...['a', 'b', '', 'a\n', 'a ', 'a%0a', 'a\u0000b', 'a\u0000c', 'Zoë', long(1), long(2)],
  ...[0, 1, 1.5, 2 ** 53 - 1, 2 ** 53 - 2, true, false],
  ...[['a'], ['a', 'b'], ['a,b'], [null, 'a'], [['a']], [], { a: 1 }, { a: 2 }, { a: { b: [false] } }],
];

test('each value of a nested claim has a bucket of its own, whatever its type and size', async () => {
  for (const status of [200, 429])
    for (const namespace of [...VALUES, undefined])
      assert.equal(
        await statusOf('each', { 'kubernetes.io': { namespace } }),
        status,
        JSON.stringify(namespace),
      );
  for (const claims of [
    { kubernetes: { io: { namespace: 'a' } } },
    { 'kubernetes.io.namespace': 'b' },
    { 'kubernetes.io': 7 },
  ])
    assert.equal(await statusOf('each', claims), 429, JSON.stringify(claims));
});

test('a claim of any type is present unless it is null or false, and a number must be exact', async () => {
  for (const b of [...VALUES.filter((value) => value !== false), {}])
    assert.equal(await statusOf('present', { a: { b } }), 200, JSON.stringify(b));
  for (const a of [{ b: null }, { b: false }, {}, 'b', ['b'], undefined])
    assert.equal(await statusOf('present', { a }), 403, JSON.stringify(a));
  assert.equal(await statusOf('numbers', { id: 2 ** 53 - 1, level: [0, -1.5] }), 200);
  assert.equal(await statusOf('numbers', { id: 2 ** 53 - 2, level: -1.5 }), 403);
  assert.equal(await statusOf('huge', { id: 2 ** 53 }), 403);
  assert.equal(await statusOf('huge', { id: '9007199254740993' }), 200);
});

test('a value in quotes may have commas, and a claim that could never match closes its trigger', async () => {
  assert.equal(await statusOf('ldap', { groups: ['CN=Admins,OU=Groups'], level: 1 }), 200);
  assert.equal(await statusOf('ldap', { groups: ['CN=Admins'], OU: 'Groups', level: 1 }), 403);
  for (const n of [0, 1, 2]) assert.equal(await statusOf(`vain${n}`, {}), 503);
});

test('a token that depends on an extension is refused', async () => {
  const critical = await tokenOf(key, { iss: 'odd', aud: API }, { crit: ['b64'], b64: true });
  assert.equal((await call('odd', critical)).status, 401);
});
