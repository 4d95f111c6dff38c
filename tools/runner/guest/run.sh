#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck disable=SC1091,SC2154
#
# Set up the devices, run the command, and report on it. host/settings.py lists the settings.

set -euo pipefail
OURS=/run/guest
REPORTS=$OURS/reports
# Devices are named by this and their number.
prefix=rl
. "$OURS/run/settings"
export PATH=${bin:+$bin:}/usr/sbin:/usr/bin:/sbin:/bin LD_LIBRARY_PATH=$libdir

# step WHAT COMMAND...: if COMMAND fails, that is the runner's failure and not the user's command's.
step()
{
	trap 'echo "cannot $what" >>"$REPORTS/error"' EXIT
	what=$1
	"${@:2}"
	trap - EXIT
}

# wait_for COMMAND...: repeat COMMAND until it succeeds. The host's timeout bounds the wait.
wait_for()
{
	until "$@"; do
		sleep 0.02
	done
}

# on_host NUMBER COMMAND...: we run on host 0, which is the only one without --hosts.
on_host()
{
	if [[ $1 == 0 ]]; then "${@:2}"; else rxe-like-on "host$1" "${@:2}"; fi
}

# Replace /etc/hosts with our names, from standard input, followed by the host's.
add_names()
{
	local names

	names=$(cat - /etc/hosts 2>/dev/null) || names+=$'\n127.0.0.1 localhost'
	[[ ! -L /etc/hosts ]] || rm /etc/hosts
	echo "$names" >/etc/hosts
}

# rl0 and rl1, on the two ends of a veth pair.
make_pair()
{
	[[ -d /sys/module/rxe_like ]] || modprobe rxe_like
	link_pair
	each_family route_pair
	printf 'link add rl%s type rxe_like netdev rl%sv\n' 0 0 1 1 | rdma -b -
	add_names <<<'192.0.2.1 guest'
	wait_for port_is_active rl0
	wait_for port_is_active rl1
}

# Linux would take the last of the memory, and the guest would hang. So 64 MiB must stay.
reserve_huge_pages()
{
	local info

	info=$(</proc/meminfo)
	[[ $info =~ MemAvailable:\ *([0-9]+).*Hugepagesize:\ *([0-9]+) ]]
	((huge_pages * BASH_REMATCH[2] + 65536 <= BASH_REMATCH[1]))
	echo "$huge_pages" >/proc/sys/vm/nr_hugepages
	(($(</proc/sys/vm/nr_hugepages) == huge_pages))
	mkdir /dev/hugepages
	"$OURS/bin/mount" -t hugetlbfs -o mode=1777 huge /dev/hugepages
}

# The checkout belongs to the host's user, and git would refuse it to anybody else.
trust_checkouts()
{
	printf '\n[safe]\n\tdirectory = *\n' 2>/dev/null >>/etc/gitconfig || true
}

add_faults()
{
	local fault words n id

	for fault in "${faults[@]}"; do
		read -rd '' -a words <<<"$fault" || true
		n=0
		if [[ ${words[0]:-} =~ ^(rl|$prefix|host)([0-9]+)$ ]]; then
			words[0]=$prefix${BASH_REMATCH[2]}
			((!hosts)) || n=${BASH_REMATCH[2]}
		fi
		id=$(on_host "$n" rxe-like fault add "${words[@]}")
		echo "$id ${words[*]}" >>"$REPORTS/rules"
	done
}

# dd writes the file, because tcpdump would not notice a full disk. Both have sessions of their own,
# so that Ctrl-C does not reach them.
start_capture()
{
	local enter=() netdev=rl0v filter='udp port 4791'

	if ((hosts)); then
		enter=(nsenter "--net=$SWITCH") netdev=${capture_host:+port}${capture_host:-switch}
	fi
	# The switch also sends a host the frames whose destination it does not know.
	[[ ! $capture_host ]] || filter+=" and (ether host $(mac_of "$capture_host") or ether multicast)"
	mkfifo "$OURS/packets"
	setsid "$OURS/bin/dd" bs=64k "if=$OURS/packets" "of=$pcap" 2>>"$OURS/tcpdump" &
	writer=$!
	setsid "${enter[@]}" tcpdump -i "$netdev" -Z root -s 4400 -B 65536 --immediate-mode -U -w - \
		"$filter" >"$OURS/packets" 2>>"$OURS/tcpdump" &
	tcpdump=$!
	wait_for tcpdump_shows listening "$OURS/tcpdump"
}

# tcpdump_shows TEXT FILE
tcpdump_shows()
{
	kill -0 "$tcpdump" 2>/dev/null || { cat "$OURS/tcpdump" >&2; exit 1; }
	grep -qs "$1" "$2"
}

# tcpdump has written all that it was given once it waits for more.
finish_capture()
{
	wait_for tcpdump_shows poll "/proc/$tcpdump/wchan"
	kill "$tcpdump"
	wait "$tcpdump"
	wait "$writer" || { cat "$OURS/tcpdump" >&2; exit 1; }
	grep '^[1-9].*dropped' "$OURS/tcpdump" >&2 || true
}

step "enter $workdir" cd "$workdir"
((devices)) || exec "${command[@]}"
. "${0%/*}/network.sh"
. "${0%/*}/cluster.sh"
. "${0%/*}/profile.sh"
. "${0%/*}/report.sh"

# The guest ends with this script, so there is nothing to take down.
ulimit -l unlimited
trust_checkouts
((!huge_pages)) ||
	step "reserve $huge_pages huge pages; give the guest more --memory" reserve_huge_pages
if ((hosts)); then step 'make the hosts' make_cluster; else step 'make the devices' make_pair; fi
[[ ! $profile ]] || step 'apply the --profile' apply_profile
step 'add the --fault' add_faults
[[ ! $pcap ]] || step 'start the --capture' start_capture
step 'prepare the reports' prepare_reports
((!deterministic || trial)) || step 'apply the seed' "$OURS/bin/relay" checkpoint "$OURS/run/seed"

# Ctrl-C is for the command. The shell's own report of a signal is left out.
trap : INT QUIT
status=0
{ "${command[@]}" 2>&3 3>&-; } 3>&2 2>/dev/null || status=$?

report_ending "$status" 2>/dev/null || true
[[ ! $pcap ]] || step 'finish the --capture' finish_capture
exit "$status"
