# One image for servers and workers: `docker build --tag tarn .`

FROM node:22-bookworm-slim AS node

FROM rust:1.95-bookworm AS build
# The console is built by cargo, with npm.
COPY --from=node /usr/local/bin /opt/node/bin
COPY --from=node /usr/local/lib/node_modules /opt/node/lib/node_modules
ENV PATH=/opt/node/bin:$PATH
# Without them, the build would go on and leave the console out.
RUN node --version && npm --version
WORKDIR /source
COPY . .
# One command each, so that the worker's features do not reach the server.
RUN --mount=type=cache,target=/usr/local/cargo/registry \
    --mount=type=cache,target=/source/target,sharing=locked \
    cargo build --release --locked --package tarn \
    && cargo build --release --locked --package tarn-worker \
    && install -D --target-directory=/built target/release/tarn target/release/tarn-worker

# Python runs flows' and taps' scripts, git keeps taps in a remote, and tini reaps what those leave.
FROM python:3.13-slim-bookworm
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates git tini \
    && rm -rf /var/lib/apt/lists/* \
    && groupadd --gid 65532 tarn \
    && useradd --uid 65532 --gid tarn --no-log-init --create-home tarn \
    && install --directory --owner=tarn --group=tarn --mode=700 /var/lib/tarn
COPY --from=build /built/ /usr/local/bin/
LABEL org.opencontainers.image.title=Tarn org.opencontainers.image.licenses=Apache-2.0
ENV HOME=/home/tarn
USER 65532:65532
EXPOSE 8090
ENTRYPOINT ["tini", "--"]
CMD ["tarn", "serve", "--listen=0.0.0.0:8090", "--data-dir=/var/lib/tarn"]
