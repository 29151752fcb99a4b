import http from 'node:http';

const server = http.createServer((request, response) => {
  response.setHeader('content-type', 'text/plain');
  response.end(`You asked for ${request.url}\n`);
});
server.listen(process.env.PORT, process.env.HOST);
