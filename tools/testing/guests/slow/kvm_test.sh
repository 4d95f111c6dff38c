#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#
# "rxe-like run" with KVM. A machine that has none gets it from an emulated guest, whose CPU has SVM.

. "$(dirname "$0")/../run_lib.sh"

cat >program <<'EOF'
rping -s -V -C 3 -a 192.0.2.2 &>/dev/null &
until rdma resource show cm_id | grep -q LISTEN; do sleep 0.1; done
rping -c -V -C 3 -a 192.0.2.2 2>/dev/null
cat >kept/input
dmesg | grep -o 'Hypervisor detected: KVM'
exit 6
EOF

rping_runs_on_kvm()
{
	local outer=()

	[[ $(uname -m) == x86_64 && ! -d $KERNEL_DIR/root ]] || skip "the test is for x86"
	if [[ ! -w /dev/kvm ]] || ! grep -qwE 'vmx|svm' /proc/cpuinfo; then
		# Without noxsave the inner kernel warns of QEMU 7.2's XSAVE.
		outer=("$GUEST" --cpus 1 --append noxsave --timeout 1800 --output .
			--env "XDG_CACHE_HOME=${XDG_CACHE_HOME:-$HOME/.cache}" --
			sh -c 'modprobe kvm_amd && exec "$@"' -)
	fi
	expect_status 6 "${outer[@]}" "${RUN[@]}" --cpus 1 --memory 512 --output kept --json result \
		bash -e program <<<'the input'
	expect_eq "$(<out)" 'Hypervisor detected: KVM'
	expect_eq "$(<kept/input)" 'the input'
	grep '"accel": "kvm"' result
}

run_cases rping_runs_on_kvm
