import http from 'node:http';

const server = http.createServer((request, response) => {
  response.setHeader('content-type', 'text/plain; charset=utf-8');
  // Node reads a header's bytes as Latin-1.
  const name = Buffer.from(request.headers['x-fission-params-name'] ?? 'stranger', 'latin1');
  response.end(`Hello, ${name}!\n`);
});
server.listen(process.env.PORT, process.env.HOST);
