# The container image. From the top of the repository:
#   docker build -f deploy/container/Dockerfile -t mergebot .
FROM docker.io/library/debian:12-slim AS build
WORKDIR /src
COPY deploy/packages.sh deploy/
RUN deploy/packages.sh install build
COPY . .
RUN make install && strip /usr/local/bin/mergebot

FROM docker.io/library/debian:12-slim
# git gives a second opinion on merges and repacks mirrors. ssh serves SSH remotes and signs tags.
RUN apt-get update -qq \
    && DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends \
        ca-certificates git openssh-client libcurl4 libexpat1 libgit2-1.5 libglib2.0-0 libjansson4 libmicrohttpd12 \
        libpcre2-8-0 libpq5 libsqlite3-0 libssl3 libyaml-0-2 libzstd1 \
    && apt-get clean && rm -rf /var/lib/apt/lists/* \
    && groupadd --gid 10001 mergebot \
    && useradd --uid 10001 --gid 10001 --no-log-init --home-dir /var/lib/mergebot --shell /usr/sbin/nologin mergebot \
    && install -d -o 10001 -g 10001 -m 700 /var/lib/mergebot /var/cache/mergebot
COPY --from=build /usr/local/bin/mergebot /usr/local/bin/
COPY LICENSE /usr/local/share/doc/mergebot/

ENV HOME=/var/lib/mergebot XDG_STATE_HOME=/var/lib MERGEBOT_CACHE_DIR=/var/cache/mergebot MERGEBOT_LISTEN=0.0.0.0:8080
USER 10001:10001
# Fails the build if a library is missing above.
RUN mergebot --version
VOLUME /var/lib/mergebot /var/cache/mergebot
EXPOSE 8080
ENTRYPOINT ["mergebot"]
CMD ["serve"]
