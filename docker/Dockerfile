# Build it from the top of the tree: docker build -f docker/Dockerfile -t volley .
ARG BASE=debian:12-slim

FROM ${BASE} AS build
RUN apt-get update && apt-get install -y --no-install-recommends \
    gcc libc6-dev meson ninja-build pkg-config libuv1-dev libenet-dev libcjson-dev libxxhash-dev \
    zlib1g-dev libsodium-dev libcurl4-openssl-dev libexpat1-dev libhiredis-dev libssl-dev libwslay-dev \
    libsqlite3-dev node-llhttp clang lld llvm wasi-libc libclang-rt-dev-wasm32 ca-certificates cmake dpkg-dev wabt
COPY . /source
RUN meson setup /build /source --prefix=/usr --libdir=lib --strip \
        -Dtests=false -Ddesktop=disabled -Dweb=enabled -Dlua=enabled \
    && meson install -C /build --destdir /staged \
    && /source/docker/build-curl /curl \
    && cp /curl/lib/libcurl.so "$(realpath /usr/lib/*/libcurl.so)" \
    && /source/docker/gather /staged /image

FROM scratch
COPY --from=build /image /
COPY --from=build --chown=65532:65532 /staged/data /data
USER 65532:65532
ENV PATH=/usr/bin VOLLEY_BIND=0.0.0.0 VOLLEY_DATA=/data
# The health check is given no flags, so it reads the server's address from this file.
ENV VOLLEY_HEALTH_FILE=/data/health-address
# The image has no /tmp, and --no-data needs a temporary folder.
ENV TMPDIR=/dev/shm
# Hundreds of matches outgrow the CPU's table of small pages.
ENV GLIBC_TUNABLES=glibc.malloc.hugetlb=1
VOLUME /data
EXPOSE 7777/udp 7780/tcp
HEALTHCHECK --interval=10s --timeout=5s CMD ["/usr/bin/volleyd", "--health-check"]
ENTRYPOINT ["/usr/bin/volleyd"]
