# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
#
# Bash completion for rxe-like. The command itself knows the names and the options.

_rxe_like_devices()
{
	"$1" show 2>/dev/null | sed -n 's/^\([^ ]*\): .*/\1/p'
}

# _rxe_like_words PROGRAM WORD...: what can follow the words, which hold no options.
_rxe_like_words()
{
	local program=$1
	shift

	case $#:$* in
	0:) "$program" names command ;;
	1:up) ip -brief link | sed 's/[@ ].*//' ;;
	1:fault) "$program" names operation ;;
	1:names) "$program" names ;;
	1:profile | 1:reason) "$program" names "$1" ;;
	1:* | 2:fault\ *) _rxe_like_devices "$program" ;;
	3:fault\ add\ *) "$program" names action ;;
	3:fault\ raise\ *) "$program" names event ;;
	*[02468]:set\ *) "$program" names setting ;;
	*:set\ *) "$program" names "${!#}" ;;
	esac
}

_rxe_like()
{
	local program=$1 current=$2 previous=$3 choices flags words=() i

	flags=$("$program" names flag)
	for ((i = 1; i < COMP_CWORD; i++)); do
		case ${COMP_WORDS[i]} in
		-?) ;;
		--*) [[ $flags$'\n' == *"${COMP_WORDS[i]}"$'\n'* ]] || ((i++)) ;;
		*) words+=("${COMP_WORDS[i]}") ;;
		esac
	done
	if [[ $current == -* ]]; then
		choices="--help --json $("$program" "${words[@]:0:1}" --help 2>/dev/null |
			grep -o -- '--[a-z][a-z-]*')"
	elif [[ ${COMP_WORDS[1]} == check || ${words[0]:-} == @(run|explore|on) ]]; then
		compopt -o default
	elif ((i > COMP_CWORD)); then
		choices=$("$program" names "${previous#--}" 2>/dev/null)
	else
		choices=$(_rxe_like_words "$program" "${words[@]}" 2>/dev/null)
	fi
	# Not compgen -W, which would expand whatever an interface is called.
	COMPREPLY=()
	read -rd '' -a words <<<"$choices"
	for i in "${words[@]}"; do
		[[ $i != "$current"* ]] || COMPREPLY+=("$i")
	done
}

complete -F _rxe_like rxe-like
