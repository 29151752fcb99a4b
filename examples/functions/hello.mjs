import http from 'node:http';

const server = http.createServer((request, response) => {
  response.end('Hello, world!\n');
});
server.listen(process.env.PORT, process.env.HOST);
