# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#
# A job for .gitlab-ci.yml. Set RXE_LIKE_URL to where you clone rxe_like from.
rdma-tests:
  image: debian:12
  script:
    - apt-get update && apt-get install -y --no-install-recommends ca-certificates git
    - git clone --depth 1 "$RXE_LIKE_URL" /opt/rxe_like
    - /opt/rxe_like/scripts/ci-run.sh --capture rdma.pcap -- make check
  artifacts:
    when: on_failure
    paths: [rdma.pcap]
