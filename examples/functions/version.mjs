import http from 'node:http';

const server = http.createServer((request, response) => {
  response.end(`${process.argv[2]}\n`);
});
server.listen(process.env.PORT, process.env.HOST);
