import http from 'node:http';

const server = http.createServer((request, response) => {
  setTimeout(() => response.end(`Done after a second, by the pod on port ${process.env.PORT}\n`), 1000);
});
server.listen(process.env.PORT, process.env.HOST);
