# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#
# An image in which "rxe-like run" starts at once, on any host. docs/start/run.md shows its use.

FROM debian:13
ENV XDG_CACHE_HOME=/var/cache
COPY . /usr/src/rxe_like
# The first run fetches the kernel and builds the module. Any user may then use the cache.
RUN cd /usr/src/rxe_like && scripts/setup.sh build guest && \
    make install-tools install-runner O=/tmp/build && ldconfig && \
    rxe-like run true && \
    rm -rf /tmp/build /var/cache/rxe_like/apt /var/lib/apt/lists/* && \
    chmod -R a+rwX /var/cache/rxe_like
WORKDIR /work
ENTRYPOINT ["rxe-like", "run"]
