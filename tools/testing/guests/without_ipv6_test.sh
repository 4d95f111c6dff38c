#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#
# A guest of its own, since IPv6 can be disabled only at boot.

exec "$GUEST" --append ipv6.disable=1 -- "${GUEST%/*}/kselftest/rxe_like/without_ipv6.sh" "$@"
