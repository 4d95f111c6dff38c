# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
#
# What the scripts that fetch a kernel or build the module share.

RUNNER=$(dirname "$(realpath "${BASH_SOURCE[0]}")")
CACHE=${XDG_CACHE_HOME:-$HOME/.cache}/rxe_like
PATH=$PATH:/usr/sbin:/sbin
export RUNNER CACHE
# Use every CPU, unless the make that called us has a -j of its own.
GNUMAKEFLAGS=-j$(nproc)
export GNUMAKEFLAGS

say()
{
	echo "${0##*/}: $*" >&2
}

die()
{
	say "$*"
	exit 1
}

# require PROGRAM DEBIAN_PACKAGE [FEDORA_PACKAGE]
require()
{
	command -v "$1" >/dev/null || die "$1 is missing: install the package $2${3:+ ($3 on Fedora)}"
}
