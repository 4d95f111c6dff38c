#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck disable=SC2016
#
# "rxe-like run" returns 0 only if the command ran and passed, and says why when it does not.

. "$(dirname "$0")/run_lib.sh"

gcc -O2 -g -pthread -o threads -xc - <<'EOF'
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>
static void *waits(void *p) { puts("waiting"); fflush(stdout); for (;;) pause(); }
static void stores(volatile int *p) { *p = 1; }
static void *crashes(void *p) { stores(p); return p; }
int main(int argc, char **argv)
{
	pthread_t thread;

	pthread_create(&thread, NULL, argc > 1 ? crashes : waits, NULL);
	return pthread_join(thread, NULL) + argc;
}
EOF

names_and_variables_arrive_as_they_are()
{
	local dir=$'a\nb=c \n' variables=(hosts=3 bin= faults=x command=y IFS=o UID=7 $'v=a\nb=\xff')

	mkdir "$dir" "$dir/tmp"
	cd "$dir"
	printf '%s\n' '#!/bin/sh' 'cat /proc/$$/environ; pwd >kept/where; exit 9' >a=b
	chmod +x a=b
	TMPDIR=$PWD/tmp expect_status 9 run "${variables[@]/#/--env=}" --output kept ./a=b
	expect_eq "$(LC_ALL=C grep -zaE '^[a-z]+=|^IFS=|^UID=' out | od -c)" \
		"$(printf '%s\0' "${variables[@]}" | od -c)"
	cmp kept/where <(pwd)
}

check_runs_a_script_without_an_interpreter()
{
	echo 'echo ran; exit 5' >script
	chmod +x script
	expect_status 5 run --check ./script
	expect_eq "$(<out)" ran
}

# on_small_disk COMMAND...: it finds a disk of 64 KiB at ./small.
on_small_disk()
{
	mkdir -p small
	unshare -rm sh -c 'mount -t tmpfs -o size=64k small small && exec "$@"' - "$@"
}

full_disk_behind_an_output()
{
	unshare -rm true || skip "this user may not make namespaces"
	expect_status 1 on_small_disk "${RUN[@]}" --output small -- \
		sh -c 'dd if=/dev/zero of=small/file bs=4k count=25; status=$?; rm small/file; exit $status'
	grep 'No space left' err
	# Linux 6.12 reports that the whole of this one write has succeeded.
	expect_status 125 on_small_disk "${RUN[@]}" --output small -- \
		sh -c 'dd if=/dev/zero of=small/file bs=100k count=1; true'
	expect_status 125 on_small_disk "${RUN[@]}" --output small -- /usr/bin/python3 -Sc 'if 1:
		import mmap
		with open("small/file", "w+b") as file:
			file.truncate(100000)
			mmap.mmap(file.fileno(), 0).write(b"x" * 100000)'
	grep -E 'is full|No space left' err
}

full_disk_behind_a_stream_or_a_capture()
{
	expect_status 125 eval 'run echo lost >/dev/full'
	grep 'cannot write to standard output: No space left' err
	expect_status 125 run --capture /dev/full true
	grep 'cannot write .*No space left' err
}

our_own_failures_are_125()
{
	XDG_CACHE_HOME=/dev/null expect_status 125 run true
	grep 'cannot write to the cache' err
	expect_status 125 run --module threads true
	grep 'is no kernel module' err
	expect_status 125 run --user no-such-user true
	grep "no user 'no-such-user'" err
	expect_status 125 run --fault 'rl0 explode' echo ran
	grep 'cannot add the --fault' err
	expect_eq "$(<out)" ""
	expect_status 125 run --capture pcap sh -c 'kill -KILL $(pidof tcpdump)'
	grep 'cannot finish the --capture' err
	expect_status 125 run sh -c 'kill -KILL $(pidof dd)'
	grep 'output is lost' err
}

# The processes that have inherited the variable MARK=$SCRATCH.
marked()
{
	grep -slzxF "MARK=$SCRATCH" /proc/[0-9]*/environ || true
}

all_is_gone()
{
	[[ ! $(marked) && ! $(ls tmp) ]]
}

# nothing_outlives SIGNAL
nothing_outlives()
{
	local status=0

	mkdir -p tmp
	rm -f out pcap
	MARK=$SCRATCH TMPDIR=$PWD/tmp "${RUN[@]}" --capture pcap ./threads >out &
	WAIT_SECONDS=300 wait_for grep -qs waiting out
	(($(marked | wc -l) > 1))
	kill "-$1" $!
	wait $! || status=$?
	expect_eq "$status" $((128 + $(kill -l "$1")))
	wait_for all_is_gone
	[[ $1 == KILL || -e pcap ]]
}

strict_objects_to_a_crashed_child()
{
	expect_status 0 run sh -c './threads crash; true'
	expect_match "$(<err)" 'threads crashed.*Segmentation fault. +stores [^ ]*:5. +crashes [^ ]*:6'
	expect_status 1 run --strict --output kept --json result sh -c './threads crash; true'
	expect_match "$(<err)" 'its core file is .* crashes .*--strict: a process crashed$'
	grep '"command_status": 0' result
}

strict_objects_to_an_idle_fault()
{
	expect_status 1 run --strict --fault 'rl0 drop' true
	grep -- '--strict: a --fault never fired' err
	expect_status 0 run --strict --fault 'rl0 fail --verb create_cq' -- \
		sh -c '! ibv_rc_pingpong -d rl0 -g 1'
}

timeout_shows_every_thread()
{
	local seconds

	# On a busy host the time can run out before the program has started.
	for seconds in 4 20 160; do
		expect_status 124 run --timeout "$seconds" -- sh -c '(./threads &); sleep 1000'
		! grep -q waiting out || break
	done
	expect_match "$(<err)" 'threads: pid .* main [^ ]*:12.*threads: pid .* waits [^ ]*:4'
	expect_match "$(<err)" 'sleep: pid .*nanosleep.*their QPs'
}

# The huge pages leave little else, so that the memory runs out soon.
out_of_memory_is_one_line()
{
	expect_status 125 run --huge-pages 700 dd if=/dev/zero of=/dev/null bs=800M count=1
	expect_match "$(tail -1 err)" 'ran out of memory and killed dd; .* --memory 2048$'
	expect_failure grep -i 'call trace' err
	expect_status 125 run --huge-pages 2000 true
	grep 'cannot reserve 2000 huge pages.*--memory' err
}

user_and_huge_pages()
{
	mkdir -m 700 home
	git init -q home/checkout
	cd home/checkout
	cat >program <<-'EOF'
		id -un
		echo "$USER"
		grep HugePages_Total /proc/meminfo
		git -C "$PWD" status --short program
		ibv_rc_pingpong -d rl1 -g 1 -n 1 >/dev/null &
		until ss -Hltn | grep -q :18515; do sleep 0.1; done
		ibv_rc_pingpong -d rl0 -g 1 -n 1 127.0.0.1 >/dev/null
	EOF
	expect_status 0 run --user nobody --huge-pages 3 bash -e program
	expect_eq "$(xargs <out)" 'nobody nobody HugePages_Total: 3 ?? program'
}

# Servers such as Valkey trust only a client that comes from their own address. Each line of the
# output has a client's address, and whether its messages crossed the pair.
own_address_is_local_and_the_other_is_a_peer()
{
	cat >program <<-'EOF'
		rping -s -S 4000 -a "$1" &>/dev/null &
		until rdma resource show cm_id | grep -q LISTEN; do sleep 0.1; done
		before=$(</sys/class/net/rl1v/statistics/rx_bytes)
		rping -c -V -C 3 -S 4000 -a "$@" 2>/dev/null
		source=$(ip route get "$1" ${3:+from "$3"} | grep -oP '(src|from) \K[0-9][^ ]*')
		echo "$source" $(($(</sys/class/net/rl1v/statistics/rx_bytes) - before > 10000))
		wait
	EOF
	expect_status 0 run sh -ec 'for to in 192.0.2.1 192.0.2.2 "192.0.2.1 -I 192.0.2.2" 2001:db8::1
		do bash -e program $to; done'
	expect_eq "$(paste -sd, out)" '192.0.2.1 0,192.0.2.1 1,192.0.2.2 1,2001:db8::1 0'
}

run_cases names_and_variables_arrive_as_they_are check_runs_a_script_without_an_interpreter \
	full_disk_behind_an_output full_disk_behind_a_stream_or_a_capture our_own_failures_are_125 \
	'nothing_outlives '{KILL,TERM} strict_objects_to_a_crashed_child \
	strict_objects_to_an_idle_fault timeout_shows_every_thread out_of_memory_is_one_line \
	user_and_huge_pages own_address_is_local_and_the_other_is_a_peer
