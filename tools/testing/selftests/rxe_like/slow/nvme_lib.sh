# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
#
# An NVMe target on rl1, and a host that connects to it.

. "$(dirname "${BASH_SOURCE[0]}")/../net_lib.sh"

NQN=nqn.2024-01.example:rxe-like
SUBSYSTEM=/sys/kernel/config/nvmet/subsystems/$NQN
TARGET_PORT=/sys/kernel/config/nvmet/ports/4791
IMAGE=$SCRATCH/memory/image

offer()
{
	ln -s $SUBSYSTEM $TARGET_PORT/subsystems/
}

withdraw()
{
	rm $TARGET_PORT/subsystems/$NQN
}

setup_target()
{
	modprobe -a nvmet-rdma nvme-rdma
	mountpoint -q /sys/kernel/config || mount -t configfs none /sys/kernel/config
	mount_for_now tmpfs none "${IMAGE%/*}"
	truncate -s 16M "$IMAGE"
	mkdir $SUBSYSTEM{,/namespaces/1} $TARGET_PORT
	defer rmdir $SUBSYSTEM{/namespaces/1,} $TARGET_PORT
	echo 1 >$SUBSYSTEM/attr_allow_any_host
	echo -n "$IMAGE" >$SUBSYSTEM/namespaces/1/device_path
	echo 1 >$SUBSYSTEM/namespaces/1/buffered_io
	echo 1 >$SUBSYSTEM/namespaces/1/enable
	echo rdma >$TARGET_PORT/addr_trtype
	echo ipv4 >$TARGET_PORT/addr_adrfam
	echo "$IP1" >$TARGET_PORT/addr_traddr
	echo 4420 >$TARGET_PORT/addr_trsvcid
	offer
	defer withdraw
}

# By the subsystem's name, since fio must never get one of the machine's own disks.
find_disk()
{
	local subsystem

	subsystem=$(grep -lsx $NQN /sys/class/nvme-subsystem/*/subsysnqn) || return
	disk=$(compgen -G "${subsystem%/*}/nvme*n1") || return
	disk=/dev/${disk##*/}
	[[ -b $disk ]]
}

# connect HOST_ADDRESS [OPTION...]: sets $controller and $disk.
connect()
{
	nvme connect -t rdma -a "$IP1" -s 4420 -n $NQN -w "$@"
	defer nvme disconnect -n $NQN
	controller=$(dirname "$(grep -lx $NQN /sys/class/nvme/*/subsysnqn)")
	wait_for find_disk
}

verify_disk()
{
	fio --name=verify --filename="$disk" --direct=1 --ioengine=libaio --iodepth=16 \
		--rw=randwrite --bsrange=4k-256k --verify=crc32c --verify_fatal=1 \
		--verify_state_save=0 --output="$SCRATCH/fio"
}

controller_is()
{
	[[ $(<"$controller/state") == "$1" ]]
}
