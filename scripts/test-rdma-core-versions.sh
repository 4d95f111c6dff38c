#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#
# Usage: test-rdma-core-versions.sh GUEST_BUILD VERSION...
#
# Run the provider's selftests with the libibverbs of each of these releases of rdma-core.
# No Debian suite has most of them, so they come from conda-forge.

set -euo pipefail
. "$(dirname "$0")/lib.sh"

build=$1
shift
require micromamba "micromamba, from conda-forge,"
for version; do
	prefix=${build%/*}/rdma-core-$version
	[[ -d $prefix ]] || micromamba create -qy -p "$prefix" -c conda-forge "rdma-core=$version"
	# That libibverbs looks for its providers' names under its own prefix.
	cp "${build%/*}/stage/etc/libibverbs.d/rxe_like.driver" "$prefix/etc/libibverbs.d"
	echo "rdma-core $version"
	GUEST_ARGS="--env LD_PRELOAD=$prefix/lib/libibverbs.so.1 ${GUEST_ARGS:-}" \
		"$SCRIPTS/run-tests.sh" "$build" rxe_like provider regions domain options xrc cq \
		provider_choice:registers_by_attributes
done
