FROM node:26-bookworm-slim AS build
ENV NEXT_TELEMETRY_DISABLED=1
WORKDIR /app
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts
COPY . .
RUN npm run build && npm prune --omit=dev --ignore-scripts
# Of SQLite's sources and binaries, only this platform's addon is needed.
RUN cd node_modules/better-sqlite3 && rm -rf deps src && find prebuilds -type f ! -name "linux-$(node -p process.arch).node" -delete

FROM node:26-bookworm-slim
RUN apt-get update && apt-get install -y --no-install-recommends tcpdump && rm -rf /var/lib/apt/lists/*
WORKDIR /app
COPY --from=build /app/package.json /app/keys.example /app/LICENSE ./
COPY --from=build /app/node_modules node_modules
COPY --from=build /app/proto proto
COPY --from=build /app/dashboard/out dashboard/out
COPY --from=build /app/dist dist
RUN chmod +x dist/cli/main.js && ln -s /app/dist/cli/main.js /usr/local/bin/a2a-debugger
RUN install -d -o 1000 -g 0 -m 0770 /data

# /data is the only folder that is written to, so the root file system can be read-only.
ENV NODE_ENV=production A2A_DEBUGGER_DB=/data/capture.db TMPDIR=/data
VOLUME /data
WORKDIR /data
# By number, or Kubernetes cannot tell that runAsNonRoot holds.
USER 1000:1000
ENTRYPOINT ["a2a-debugger"]
CMD ["--help"]
