#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#
# Usage: lint.sh BUILD [CHECK...]
#
# Run every check, or these: checkpatch shellcheck flake8 mypy layers module tools.
# A check prints nothing unless it finds a fault.

set -euo pipefail
. "$(dirname "$0")/lib.sh"

CHECKS=(checkpatch shellcheck flake8 mypy layers module tools)
# These checkpatch messages recommend kernel helpers and conventions that user space lacks.
KERNEL_ONLY=BIT_MACRO,CAMELCASE,PREFER_DEFINED_ATTRIBUTE_MACRO,PREFER_KERNEL_TYPES
KERNEL_ONLY+=,PREFER_FALLTHROUGH,SSCANF_TO_KSTRTO,STRCPY,STRNCPY,USE_NEGATIVE_ERRNO
# The macros of these files make tables, loops or definitions. checkpatch would have them behave
# like functions.
TABLES=(rxe_like/{admin/rules.c,core/{gather.[ch],limits.c,trace.h},verbs/counters.c}
	rxe_like/queue/{cqe,wqe}.c
	rxe_like/{compat.h,uapi/rxe_like_{abi,atomic,netlink,opcode,reason}.h,wire/{opcode,packet}.c})
TOOL_TABLES=(tools/provider/{ah.c,entry.c,poll.c,private.[ch],report.h,faults/{calls,verbs}.c}
	tools/checker/{hold,object,ranges,request}.h tools/rxe-like/{check/kinds,util/vocabulary}.c)
TABLE_MACROS=BRACKET_SPACE,COMPLEX_MACRO,MACRO_ARG_PRECEDENCE,MACRO_ARG_REUSE,MACRO_ARG_UNUSED
TABLE_MACROS+=,MACRO_WITH_FLOW_CONTROL,MULTISTATEMENT_MACRO_USE_DO_WHILE,TRAILING_SEMICOLON
build=$1
shift
(($#)) || set -- "${CHECKS[@]}"

# files PATHSPEC...: list the files that git tracks, and new ones that it does not ignore.
files()
{
	git ls-files --cached --others --exclude-standard --deduplicate -- "$@" |
		grep -vxFf <(git ls-files --deleted) || true
}

# scripts_for INTERPRETER_REGEX PATHSPEC...
scripts_for()
{
	# shellcheck disable=SC2016
	files "${@:2}" | xargs awk -v re="^#!.*$1" '$0 ~ re { print FILENAME } { nextfile }'
}

python_files()
{
	{ files '*.py' "$@"; scripts_for python . "$@"; } | sort -u
}

checkpatch()
{
	xargs -rn16 -P"$(nproc)" "$tree/scripts/checkpatch.pl" \
		--strict --no-tree --terse --no-summary --show-types "$@" --file
}

lint_checkpatch()
{
	files 'rxe_like/*.[ch]' '*/kmod/*.[ch]' "${TABLES[@]/#/:!}" | checkpatch
	files "${TABLES[@]}" | checkpatch --ignore "$TABLE_MACROS"
	files '*.[ch]' ':!rxe_like' ':!*/kmod/*' "${TOOL_TABLES[@]/#/:!}" |
		checkpatch --ignore "$KERNEL_ONLY"
	files "${TOOL_TABLES[@]}" | checkpatch --ignore "$KERNEL_ONLY,$TABLE_MACROS"
}

lint_shellcheck()
{
	{ files '*.sh' '*.bash'; scripts_for 'sh$' .; } | sort -u |
		xargs -n16 -P"$(nproc)" shellcheck --format=gcc
}

lint_flake8()
{
	python_files | xargs -r flake8 --max-line-length=100
}

lint_mypy()
{
	python_files ':!tools/testing/selftests' ':!tools/testing/host' |
		xargs -r mypy --strict --scripts-are-modules --no-error-summary --cache-dir="$build/mypy"
}

lint_layers()
{
	"$SCRIPTS/check-layers.py"
}

# Warnings from the compiler and from sparse go to standard error. The build starts from
# scratch, because a file that is up to date would not be checked again.
lint_module()
{
	rm -rf "$build/rxe_like"
	MAKEFLAGS='' "$RUNNER/build-module.sh" "$kernel/build" "$build" rxe_like W=1 C=1 \
		CONFIG_DEBUG_INFO_BTF_MODULES= >"$build/module.log" || return
	# Some kernels skip a sparse that they find too old.
	grep -q ' CHECK ' "$build/module.log" || echo "sparse did not run"
}

# The C library is not annotated: be32toh() takes a plain integer, and its initializers use 0.
# <unwind.h> uses a machine mode that sparse does not know.
lint_tools()
{
	files 'tools/provider/*.c' 'tools/checker/*.c' 'tools/rxe-like/*.c' 'examples/*.c' |
		xargs -rn1 cgcc -no-compile -Wno-non-pointer-null -U__CHECKER__ \
			-D__unwind_word__=__word__ -D_GNU_SOURCE -Irxe_like/uapi \
			-Itools/provider/rxe_like_exp \
			-Itools -Itools/provider -Itools/rxe-like
}

mkdir -p "$build"
tree=$("$SCRIPTS/fetch.sh" kselftest)
kernel=$("$SCRIPTS/fetch.sh" kernel 6.12)
failed=()
for check; do
	[[ " ${CHECKS[*]} " == *" $check "* ]] || die "no check '$check'; choose from: ${CHECKS[*]}"
	echo "  LINT    $check"
	if ! "lint_$check" 2>&1 | tee "$build/findings" || [[ -s $build/findings ]]; then
		failed+=("$check")
	fi
done
((${#failed[@]} == 0)) || die "failed: ${failed[*]}"
