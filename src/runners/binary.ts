/**
 * Runs a script that was written for Fission's binary environment: `binary.js SCRIPT`. Each request starts the
 * script anew, with the body as its standard input and the rest of the request in its variables.
 *
 * Unlike this server, Fission's redirects a path with `//`, gives an answer to HEAD a type, and sends a long answer in
 * chunks.
 */
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import path from 'node:path';
import { buffer } from 'node:stream/consumers';

const [script = ''] = process.argv.slice(2);
const { FISSION_ENVOY_ROOT: root = '', FISSION_ROUTER_URL, FISSION_ROUTER_INTERNAL_URL, PATH } = process.env;
const folders = [PATH, path.join(root, 'userfunc/deployarchive'), path.join(root, 'userfunc')];
/** Go's server takes these out of a request's headers. */
const NOT_PASSED = ['host', 'transfer-encoding'];

const isCompiled = fs.readFileSync(script).subarray(0, 64).includes(0);
if (isCompiled) fs.chmodSync(script, 0o755);

/** As in a pod, the script gets none of the container's variables, and only the first value of a header. */
function variablesFor({ method, url, headers, headersDistinct }: http.IncomingMessage): NodeJS.ProcessEnv {
  const ofHeaders = Object.entries(headersDistinct)
    .filter(([name]) => !NOT_PASSED.includes(name))
    .map(
      ([name, [value = ''] = []]) =>
        [`HTTP_${name.toUpperCase()}`, Buffer.from(value, 'latin1').toString()] as const,
    );
  return {
    ...Object.fromEntries(ofHeaders),
    REQUEST_METHOD: method,
    REQUEST_URI: url,
    CONTENT_LENGTH: headers['transfer-encoding'] ? '-1' : (headers['content-length'] ?? '0'),
    PATH: folders.join(path.delimiter),
    FISSION_ENVOY_ROOT: root,
    FISSION_ROUTER_URL,
    FISSION_ROUTER_INTERNAL_URL,
  };
}

async function answer(request: http.IncomingMessage): Promise<[number, Buffer | string]> {
  // Fission's server keeps these paths for itself, so a script never sees them.
  const [target = ''] = (request.url ?? '').split('?');
  if (target === '/healthz') return [200, ''];
  if (/^(\/v2)?\/specialize$/.test(target)) return [400, 'already specialized'];

  const child = spawn(isCompiled ? script : '/bin/sh', isCompiled ? [] : [script], {
    env: variablesFor(request),
    stdio: ['pipe', 'pipe', 'inherit'],
  });
  // A script need not read its input.
  request.pipe(child.stdin).on('error', () => request.resume());
  request.on('error', () => child.stdin.destroy());
  const [output] = await Promise.all([buffer(child.stdout), once(child, 'close')]);
  const { exitCode, signalCode } = child;
  if (exitCode !== 0)
    return [
      500,
      `failed to wait for subprocess: ${signalCode ? `signal: ${signalCode}` : `exit status ${String(exitCode)}`}`,
    ];
  // The script's paths were given the pod's folder as a prefix, which its caller should not see.
  return [200, Buffer.from(output.toString('latin1').replaceAll(root, ''), 'latin1')];
}

const options = { maxHeaderSize: 2 ** 20, keepAliveTimeout: 0, requestTimeout: 0 };
const server = http.createServer(options, (request, response) => {
  void answer(request)
    .catch((error: unknown) => [500, `failed to start subprocess: ${String(error)}`] as const)
    .then(([status, body]) => {
      response.writeHead(status, { 'content-length': Buffer.byteLength(body) }).end(body);
    });
});
server.listen(Number(process.env.PORT), process.env.HOST);
