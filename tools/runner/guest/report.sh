# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash disable=SC2154
#
# Part of run.sh: gather what the user is told once the command has ended or timed out. Each report
# is a file in $REPORTS, which supervise sends to host/report.py:
#
#   why.DEVICE      its failures, as JSON, unless the command passed
#   rules           a line for each --fault: its ID and its words
#   faults.DEVICE   its rules, as JSON, if there was a --fault
#   crash.PID       a note on that process
#   stop.PID        the same as JSON, for --gdb, in a deterministic run
#   stacks, devices notes on the threads and on the QPs, at a timeout
#   files           notes on what the command wrote
#   error           why the run has failed, whatever the command's status

FILES_NAMED=10
# A thread that sleeps in the kernel for good cannot be traced, and must not hold up the rest.
STACK_SECONDS=40

note()
{
	echo "rxe-like run: $*"
}

# The kernel runs this for each crash: save_core SIZE_LIMIT PID NAME...
# It could not write to the host's directory itself, because the host's user owns the file.
save_core()
{
	local name=${*:3} file

	file=$core_dir/core.${name//[^[:alnum:]_.-]/_}.$2
	if [[ $1 == 0 ]]; then
		note "$name crashed"
	elif [[ ! $core_dir ]]; then
		note "$name crashed; --output DIR would keep its core file"
	elif (umask 077 && cp --sparse=always --backup=numbered /dev/stdin "$file"); then
		note "$name crashed; its core file is $file"
	else
		note "$name crashed, and its core file is cut short"
	fi >"$REPORTS/crash.$2" 2>&1
	# The process stays for as long as our input is open.
	if [[ $1 == 0 || ! $core_dir ]]; then
		file=$OURS/core.$2
		dd bs=4k count=64 iflag=fullblock status=none of="$file"
	fi
	rxe-like stack core "$2" <"$file" >>"$REPORTS/crash.$2"
	((!deterministic)) || rxe-like stack core "$2" --json <"$file" >"$REPORTS/stop.$2"
	rm -f "$OURS/core.$2"
}

# write_script FILE CODE: a script that has our functions and settings.
write_script()
{
	{
		declare -p OURS REPORTS FILES_NAMED STACK_SECONDS PATH LD_LIBRARY_PATH prefix hosts \
			core_dir earlier deterministic
		declare -f
		echo "$2"
	} >"$1"
}

prepare_reports()
{
	printf -v earlier '%s ' /proc/[0-9]*
	write_script "$OURS/on-timeout" report_timeout
	write_script "$OURS/on-crash" 'save_core "$@"'
	echo "|/bin/bash $OURS/on-crash %c %P %e" >/proc/sys/kernel/core_pattern
	# With a limit set, a crashed process waits until its core is saved.
	echo 1000 >/proc/sys/kernel/core_pipe_limit
	ulimit -c unlimited
}

# each_device FUNCTION: call FUNCTION HOST_NUMBER DEVICE.
each_device()
{
	local n device

	for device in /sys/class/infiniband/*; do
		[[ ! -e $device/batch ]] || "$1" 0 "${device##*/}"
	done
	for ((n = 1; n < hosts; n++)); do
		"$1" "$n" "$prefix$n"
	done
}

explain_device()
{
	on_host "$1" rxe-like why "$2" --json >"$REPORTS/why.$2"
}

count_faults()
{
	[[ $(<"$REPORTS/rules") != *" $2 "* ]] ||
		on_host "$1" rxe-like fault show "$2" --json >"$REPORTS/faults.$2"
}

show_device()
{
	on_host "$1" rxe-like show "$2"
	on_host "$1" rxe-like fault show "$2"
}

name_lost_files()
{
	local lost=() more=

	[[ -d $OURS/written ]] || return 0
	mapfile -d '' lost < <(find "$OURS/written/" \( -type f -o -type l \) -cnewer "$OURS/on-crash" \
			       -printf '%P\0' | sort -z)
	((${#lost[@]})) || return 0
	((${#lost[@]} <= FILES_NAMED)) || more=" and $((${#lost[@]} - FILES_NAMED)) more"
	note "written in the guest and now lost:$(printf ' %q' "${lost[@]::FILES_NAMED}")$more"
	note "--output DIR keeps what is written under DIR, and '--output .' keeps all of these"
}

# report_ending STATUS
report_ending()
{
	(($1 == 0)) || each_device explain_device
	[[ ! -e $REPORTS/rules ]] || each_device count_faults
	name_lost_files >"$REPORTS/files"
	(($1 == 0 || $(stat -f -c %a "$OURS/layers") > 256)) ||
		note "the guest has no room for more files; give it more --memory" >>"$REPORTS/files"
}

# The command's processes are the programs that were not there before it, whatever their parents.
show_stacks()
{
	local process pids=()

	for process in /proc/[0-9]*; do
		[[ " $earlier /proc/$$ " == *" $process "* || ! -e $process/exe ]] ||
			pids+=("${process#/proc/}")
	done
	note "the threads at the timeout:"
	"$OURS/bin/timeout" -s KILL "$STACK_SECONDS" rxe-like stack "${pids[@]}"
}

report_timeout()
{
	each_device explain_device
	{
		note "the devices, their QPs and their rules at the timeout:"
		each_device show_device
	} >"$REPORTS/devices"
	show_stacks >"$REPORTS/stacks"
	name_lost_files >"$REPORTS/files"
}
