import http from 'node:http';

const server = http.createServer((request, response) => {
  response.writeHead(200, { 'content-type': 'text/event-stream', 'cache-control': 'no-cache' });
  let left = 5;
  const timer = setInterval(() => {
    response.write(`data: ${left}\n\n`);
    if (left-- === 0) response.end();
  }, 500);
  response.on('close', () => clearInterval(timer));
});
server.listen(process.env.PORT, process.env.HOST);
