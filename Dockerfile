# The control plane. Envoy runs beside it, from its own official image.
FROM node:24-slim AS build
WORKDIR /source
COPY package.json package-lock.json .npmrc ./
RUN npm ci --ignore-scripts
COPY . .
# By way of the npm package, so that package.json alone says which files ship.
RUN npm pack && tar -xzf fission-envoy-*.tgz && cp package-lock.json package/
RUN cd package && npm ci --omit=dev --ignore-scripts

FROM node:24-slim
COPY --from=build /source/package /app
# A Docker volume for Envoy's bootstrap takes its owner from this folder.
RUN ln -s /app/dist/cli/main.js /usr/local/bin/fission-envoy && install -d -o 10001 -g 10001 /run/fission-envoy
ENV NODE_ENV=production
USER 10001:10001
ENTRYPOINT ["fission-envoy"]
CMD ["--help"]
