#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#
# Usage: test-builds.sh BUILD [clang|gcc|least...]
#
# Compile the module under BUILD against Linux's source, or the tree that $LINUX_SOURCE names.
# "least" is a uniprocessor kernel without IPv6, on-demand paging or tracing. The default is
# "clang least". A warning is a failure.

set -euo pipefail
. "$(dirname "$0")/lib.sh"

LEAST=(64BIT MODULES NET INET NETDEVICES NET_CORE INFINIBAND INFINIBAND_USER_ACCESS VXLAN CRC32
	CRYPTO CRYPTO_CRC32 UNWINDER_FRAME_POINTER)
OPTIONAL=(SMP IPV6 INFINIBAND_ON_DEMAND_PAGING VLAN_8021Q FTRACE ENABLE_DEFAULT_TRACERS
	NETFILTER XFRM_USER NET_SCHED)
source=$("$SCRIPTS/fetch.sh" source)
build=$1
shift
(($#)) || set -- clang least

# prepare COMPILER OPTION... DIR
prepare()
{
	local dir=${!#}

	printf 'CONFIG_%s=y\n' "${@:2:$#-2}" >"$dir/wanted.config"
	"$SCRIPTS/configure-kernel.sh" "$dir" "$dir/wanted.config" CC="$1" &&
		env -i PATH="$PATH" make -s -C "$dir" -j"$(nproc)" CC="$1" modules_prepare
}

# compile NAME COMPILER OPTION...
# No kernel is built, so modpost's warnings about its missing symbols mean nothing.
compile()
{
	local kdir name

	name=$1-$(sha256sum <<<"$source $*" | cut -c-16)
	kdir=$(cached "headers/$name" "Preparing headers for $1" prepare "${@:2}")
	"$RUNNER/build-module.sh" "$kdir" "$build/$name" rxe_like -s CC="$2" W=1 KCFLAGS=-Werror \
		KBUILD_MODPOST_WARN=1 2>&1 |
		sed '/modpost\|symvers\|Modules may not\|You may get\|You can set\|own risk/d'
	[[ $1 != least ]] || expect_no_ipv6 "$build/$name/rxe_like/rxe_like.o"
	echo "The module compiles without a warning: $1"
}

# What only a kernel with IPv6 exports.
ipv6_symbols()
{
	sed -n 's/^EXPORT_SYMBOL[A-Z_]*(\(.*\));/\1/p' "$source"/net/ipv6/*.c | grep -vxFf <(
		cd "$source/net/ipv6" && sed -n 's/^EXPORT_SYMBOL[A-Z_]*(\(.*\));/\1/p' \
			{addrconf,exthdrs,output}_core.c ip6_{checksum,icmp}.c)
}

# expect_no_ipv6 OBJECT
expect_no_ipv6()
{
	local needed

	needed=$(nm -uj "$1")
	! grep -xFf <(ipv6_symbols) <<<"$needed" ||
		die "without IPv6 the module still needs the symbols above"
}

for name; do
	case $name in
	clang | gcc) compile "$name" "$name" "${LEAST[@]}" "${OPTIONAL[@]}" ;;
	least) compile least gcc "${LEAST[@]}" ;;
	*) die "no build '$name'; choose from: clang gcc least" ;;
	esac
done
