# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
#
# What the developers' scripts share: the runner's library, and more of their own.

SCRIPTS=$(dirname "$(realpath "${BASH_SOURCE[0]}")")
export SCRIPTS MORE_KERNELS=$SCRIPTS/kernels
# shellcheck source=../tools/runner/lib.sh
. "$SCRIPTS/../tools/runner/lib.sh"

# Print the comment that opens the running script, which is its manual.
usage()
{
	sed -n '4,/^$/s/^# \?//p' "$0"
}

# parse_options [OPTION...] [--] COMMAND...
# Call the script's "parse_option NAME VALUE" for each option, and leave the rest in $command.
# Every option takes a value, except those in $FLAGS.
parse_options()
{
	while [[ ${1:-} == -* ]]; do
		case $1 in
		--) shift; break ;;
		-h | --help) usage; exit ;;
		--*=*) parse_option "${1%%=*}" "${1#*=}" ;;
		*)
			if [[ " ${FLAGS:-} " == *" $1 "* ]]; then
				parse_option "$1" ''
			else
				parse_option "$1" "${2:-}"
				(($# > 1)) || die "$1 needs a value"
				shift
			fi
			;;
		esac
		shift
	done
	# shellcheck disable=SC2034
	command=("$@")
}

# with_progress WHAT COMMAND...: say WHAT, and repeat it every ten seconds until COMMAND ends.
with_progress()
{
	local status=0 running

	echo "$1..." >&2
	# The ticker ends when the last writer closes its input.
	exec {running}> >(
		SECONDS=0
		while read -rt 10; (($? > 128)); do echo "$1... $SECONDS s" >&2; done
	)
	"${@:2}" {running}>&- || status=$?
	exec {running}>&-
	return "$status"
}

# cached NAME WHAT FUNCTION [ARG...]: print the directory NAME in the cache. The first time,
# FUNCTION is given that directory to fill, in a new shell, and WHAT tells the user about it.
cached()
{
	"$RUNNER/cached" "$1" "$2" bash -euo pipefail -c "$(declare -f); \"\$@\"" "$0" "${@:3}"
}
