/**
 * Callers who do one kind of harm until they are stopped, and come back whenever they are turned away.
 * Usage: node abuser.js KIND CALLERS HEADER_KIB HEADER_COUNT HOST PORT TLS_PORT INTERNAL_PORT FUNCTIONS. Each second it
 * prints how its requests have ended so far. It has a process of its own so that it does not slow the bystander, and needs
 * nothing but Node.
 */
import { once } from 'node:events';
import http2 from 'node:http2';
import net from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import tls from 'node:tls';

const [kind, callers, headerKib, headerCount, host, port, tlsPort, internalPort, functions] =
  process.argv.slice(2);
const PAUSE_MS = 1000;
const outcomes = {};
const note = (outcome) => (outcomes[outcome] = (outcomes[outcome] ?? 0) + 1);
const ignore = () => {};
const closed = (socket) => new Promise((resolve) => socket.on('close', resolve));

const plain = () => net.connect(Number(port), host);
const internal = () => net.connect(Number(internalPort), host);
const secure = (protocol = 'http/1.1') =>
  tls.connect({ host, port: Number(tlsPort), rejectUnauthorized: false, ALPNProtocols: [protocol] });

const head = (line, ...headers) => [`${line} HTTP/1.1`, 'Host: router', ...headers, '', ''].join('\r\n');
const HANDSHAKE = [
  'Connection: Upgrade',
  'Upgrade: websocket',
  'Sec-WebSocket-Version: 13',
  `Sec-WebSocket-Key: ${'A'.repeat(22)}==`,
];
const BALLAST = Buffer.alloc(900_000, 'x');
const LONGEST_HEADER = BALLAST.subarray(0, headerKib * 1000);
/** Masked binary messages of 60,000 bytes each. */
const FRAME = Buffer.concat([Buffer.from([0x82, 0xfe, 0xea, 0x60, 0, 0, 0, 0]), BALLAST.subarray(0, 60_000)]);
const FRAMES = Buffer.concat(Array(15).fill(FRAME));

/** Writes the pieces, and notes the status of each reply. `more` may go on using the socket. */
function http1(socket, pieces, more = ignore) {
  socket.on('error', ignore).on('data', (bytes) => {
    const [, status] = /^HTTP\/1.1 (\d+)/.exec(bytes.toString('latin1', 0, 12)) ?? [];
    if (status) socket.emit('reply', note(status));
  });
  for (const piece of pieces) socket.write(piece);
  more(socket);
  return closed(socket).then(() => note('closed'));
}

const repeating = (request) =>
  http1(plain(), [request], (socket) =>
    socket.on('reply', () => sleep(PAUSE_MS).then(() => socket.write(request))),
  );

function trickling(socket, piece) {
  const timer = setInterval(() => socket.write(piece), 50);
  socket.on('close', () => clearInterval(timer));
}

/**
 * Fills a connection with streams, and opens another stream for each that ends. If `headers` has no path, the streams are
 * spread over many functions. With a window of 0 no reply can be sent.
 */
async function streams(socket, headers, initialWindowSize, body) {
  const session = http2.connect('http://router', {
    createConnection: () => socket,
    settings: { initialWindowSize },
    maxSendHeaderBlockLength: 2 ** 20,
    maxSessionMemory: 100,
  });
  const open = () => {
    if (session.closed || session.destroyed) return;
    const stream = session
      .request({ ':path': pathOfMany(), ...headers })
      .on('error', ignore)
      .resume();
    stream.on('response', (reply) => note(reply[':status'])).on('close', () => sleep(PAUSE_MS).then(open));
    if (body) stream.write(body);
  };
  const ended = closed(session.on('error', ignore));
  await Promise.race([once(session, 'remoteSettings').catch(ignore), ended]);
  for (let count = 0; count < 128; count++) open();
  return ended.then(() => note('closed'));
}

let [keys, crowd] = [0, 0];
const pathOfMany = () => `/many-${crowd++ % functions}`;
const ofMany = () => `GET ${pathOfMany()}`;
/** Asks for a reply that is longer than the kernel's buffers. */
const LATE = 'late=600000';
/** HTTP/2 sends each repeat of a header as one byte. */
const REPEATED = { ballast: Array(Math.floor(headerKib / 3.2)).fill('x'.repeat(3000)) };
const REPEATED_SHORT = { ballast: Array(headerCount - 8).fill('x') };
const SHORT_HEADERS = Array.from({ length: headerCount - 8 }, (_, index) => `A${index}: b`);
const forged = (length) =>
  head(
    `POST /hook-${crowd++ % 4}`,
    `X-Hub-Signature-256: sha256=${'0'.repeat(64)}`,
    `Content-Length: ${length}`,
  );
const wronglySigned = (framing) =>
  head(
    'POST /fission-function/wide',
    `X-Fission-Auth-Timestamp: ${Math.floor(Date.now() / 1000)}`,
    `X-Fission-Auth-Signature: ${'0'.repeat(64)}`,
    framing,
  );
const stalledInternalCall = () => [wronglySigned('Content-Length: 65536'), BALLAST.subarray(0, 65_000)];
/** Resolves for all callers at once, every third second. */
const together = () => sleep(3000 - (Date.now() % 3000));

const KINDS = {
  'held crowd': () => repeating(head('GET /narrow')),
  'running crowd': () => repeating(head('GET /wide')),
  'crowd over many functions': () => repeating(head(ofMany())),
  'many short headers over many functions': () => repeating(head(ofMany(), ...SHORT_HEADERS)),
  'held crowd over HTTP/2': () => streams(plain(), { ':path': '/narrow' }, 65_535),
  'repeated headers over HTTP/2': () => streams(plain(), REPEATED, 65_535),
  'repeated short headers over HTTP/2': () => streams(plain(), REPEATED_SHORT, 65_535),
  'unread replies over HTTP/2': () => streams(plain(), { ':path': '/replies?bytes=60000' }, 0),
  'unread short replies over TLS': () => streams(secure('h2'), { ':path': '/replies?bytes=6000' }, 0),
  'unread long replies': () =>
    http1(plain(), [head('GET /replies?bytes=50000000')], (socket) => socket.pause()),
  'unread late replies over many functions': () =>
    http1(plain(), [head(`${ofMany()}?${LATE}`)], (socket) => socket.on('reply', () => socket.pause())),
  'quick calls before unread late replies'() {
    const line = ofMany();
    let left = 3;
    return http1(plain(), [head(`${line}?now`)], (socket) =>
      socket.on('reply', () =>
        left-- ? socket.write(head(`${line}?${left ? 'now' : LATE}`)) : socket.pause(),
      ),
    );
  },
  'compressed streams': () => http1(plain(), [head('GET /text', 'Accept-Encoding: br')]),
  'unfinished headers': () => http1(plain(), ['GET /wide HTTP/1.1\r\nBallast: ', LONGEST_HEADER]),
  'unfinished headers on open connections': () =>
    http1(plain(), [head('GET /readyz')], (socket) =>
      together().then(() => socket.write(`GET /wide HTTP/1.1\r\nBallast: ${LONGEST_HEADER}`)),
    ),
  // An empty line begins no request, but has the kernel hand the connection over.
  'unfinished headers on silent connections': () =>
    http1(plain(), ['\r\n'], (socket) =>
      together().then(() => socket.write(`GET /wide HTTP/1.1\r\nBallast: ${LONGEST_HEADER}`)),
    ),
  'huge headers': () =>
    http1(plain(), ['GET /wide HTTP/1.1\r\nHost: router\r\nBallast: ', LONGEST_HEADER, '\r\n\r\n']),
  'huge headers on kept connections': () => repeating(head('GET /nothing', `Ballast: ${LONGEST_HEADER}`)),
  'late bodies over many functions': () =>
    http1(plain(), [head(`POST ${pathOfMany()}`, 'Content-Length: 30000')], (socket) =>
      together().then(() => socket.write(BALLAST.subarray(0, 30_000))),
    ),
  'late bodies': () =>
    http1(plain(), [head('POST /narrow', 'Content-Length: 1000000')], (socket) =>
      sleep(PAUSE_MS).then(() => socket.write(BALLAST)),
    ),
  'uploads that the pod leaves unread': () =>
    http1(plain(), [head('POST /wide', 'Content-Length: 1000000'), BALLAST]),
  'stalled uploads': () => http1(plain(), [head('POST /narrow', 'Content-Length: 1000000'), BALLAST]),
  'stalled uploads over HTTP/2': () =>
    streams(plain(), { ':method': 'POST', ':path': '/narrow' }, 65_535, BALLAST.subarray(0, 200_000)),
  'trickled chunks under max-body': () =>
    http1(plain(), [head('POST /limited', 'Transfer-Encoding: chunked'), 'fffff\r\n', BALLAST], (socket) =>
      trickling(socket, 'x'),
    ),
  'idle connections': () => http1(plain(), [head('GET /readyz')]),
  'idle connections over HTTP/2': () =>
    closed(http2.connect('http://router', { createConnection: plain }).on('error', ignore)).then(() =>
      note('closed'),
    ),
  'connections that are kept busy': () =>
    http1(plain(), [head('GET /readyz')], (socket) =>
      socket.on('reply', () => sleep(PAUSE_MS / 2).then(() => socket.write(head('GET /readyz')))),
    ),
  'unfinished TLS handshakes': () =>
    http1(net.connect(Number(tlsPort), host), [Buffer.from([22, 3, 1, 63, 255, 1, 0, 63, 251, 3, 3])]),
  'silent connections over TLS': () => http1(secure(), []),
  'idle connections over TLS': () => http1(secure(), [head('GET /readyz')]),
  WebSockets: () =>
    http1(plain(), [head('GET /sockets', ...HANDSHAKE)], (socket) => socket.on('reply', ignore)),
  'unread WebSockets': () =>
    http1(plain(), [head('GET /broadcast', ...HANDSHAKE)], (socket) =>
      socket.on('reply', () => socket.pause()),
    ),
  'WebSockets that stall both ways': () =>
    http1(plain(), [head('GET /sockets', ...HANDSHAKE)], (socket) =>
      socket.on('reply', () => sleep(2 * PAUSE_MS).then(() => socket.pause().write(FRAMES))),
    ),
  'WebSockets that stall over many functions': () =>
    http1(plain(), [head(ofMany(), ...HANDSHAKE)], (socket) =>
      socket.on('reply', () => sleep(2 * PAUSE_MS).then(() => socket.pause().write(FRAMES))),
    ),
  'refused uploads': () => http1(plain(), [head('POST /partners', 'Content-Length: 1000000'), BALLAST]),
  'refused uploads that never come': () =>
    http1(plain(), [head('POST /partners', 'Content-Length: 1000000')]),
  'refused by policies'() {
    const request = () =>
      head(
        `POST /${keys++ % 2 ? 'secure' : 'previewed'}`,
        `X-Fission-Preview: v${keys}`,
        'Content-Length: 0',
      );
    return http1(plain(), [request()], (socket) => socket.on('reply', () => socket.write(request())));
  },
  'guessed API keys'() {
    const request = () => head('GET /partners', `X-Api-Key: ${String(keys++).padStart(1024, 'k')}`);
    return http1(plain(), [request()], (socket) => socket.on('reply', () => socket.write(request())));
  },
  'forged webhooks'() {
    const request = `${forged(5)}event`;
    return http1(plain(), [request], (socket) => socket.on('reply', () => socket.write(request)));
  },
  'long forged webhooks': () => http1(plain(), [forged(25 * BALLAST.length), ...Array(25).fill(BALLAST)]),
  'stalled webhooks': () => http1(plain(), [forged(60_000), BALLAST.subarray(0, 59_000)]),
  'stalled webhooks on open connections': () =>
    http1(plain(), [head('GET /readyz')], (socket) =>
      together().then(() => socket.write(forged(60_000) + BALLAST.subarray(0, 59_000))),
    ),
  'stalled internal calls': () => http1(internal(), stalledInternalCall()),
  'stalled internal calls on open connections': () =>
    http1(internal(), [head('GET /unsigned')], (socket) =>
      together().then(() => stalledInternalCall().forEach((piece) => socket.write(piece))),
    ),
  'internal uploads that wait': () =>
    http1(internal(), [
      wronglySigned('Transfer-Encoding: chunked'),
      'fffff\r\n',
      BALLAST.subarray(0, 60_000),
    ]),
  'endless internal uploads': () =>
    http1(internal(), [
      wronglySigned('Transfer-Encoding: chunked'),
      'fffffff\r\n',
      ...Array(80).fill(BALLAST),
    ]),
  'rate limit keys'() {
    const request = () => head(`GET /keyed-${keys % 150}`, `X-Key: ${String(keys++).padStart(192, 'k')}`);
    return http1(plain(), [request()], (socket) => socket.on('reply', () => socket.write(request())));
  },
};

async function call() {
  for (;;) {
    await KINDS[kind]();
    await sleep(PAUSE_MS);
  }
}

setInterval(() => console.log(JSON.stringify(outcomes)), 1000);
for (let count = 1; count <= Number(callers); count++) {
  void call();
  // More at once would overflow the listener's backlog, and the kernel would then hold them back for us.
  if (count % 200 === 0) await sleep(20);
}
