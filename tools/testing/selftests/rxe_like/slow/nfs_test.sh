#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#
# NFS 4.2 over RDMA, with the server on rl1 and the client on rl0.

. "$(dirname "$0")/../net_lib.sh"

EXPORT=$SCRATCH/export
MOUNT=$SCRATCH/mount

setup_server()
{
	modprobe -a nfsd rpcrdma nfsv4
	mount_for_now nfsd none /proc/fs/nfsd
	(($(</proc/fs/nfsd/threads) == 0)) || skip "this machine runs an NFS server of its own"
	mount_for_now tmpfs none "$EXPORT"
	mount_for_now tmpfs none /var/lib/nfs
	touch /var/lib/nfs/{etab,rmtab}
	mkdir /var/lib/nfs/v4recovery
	exportfs -o rw,fsid=0,insecure,no_root_squash "$IP0:$EXPORT"
	defer exportfs -ua
	spawn rpc.mountd --foreground -N 2 -N 3
	rpc.nfsd -N 3 -H "$IP1" --grace-time 10 --lease-time 10 --rdma=20049 2
	defer rpc.nfsd 0
}

# direct_io BLOCK_SIZE COUNT: small blocks travel in sends, large ones by RDMA.
direct_io()
{
	head -c $(($1 * $2)) /dev/urandom >"$SCRATCH/original"
	dd if="$SCRATCH/original" of="$MOUNT/$1" bs="$1" oflag=direct
	cmp "$SCRATCH/original" "$EXPORT/$1"
	dd if="$MOUNT/$1" of="$SCRATCH/copy" bs="$1" iflag=direct
	cmp "$SCRATCH/original" "$SCRATCH/copy"
	expect_traffic rl0 rl1
}

long_directory()
{
	mkdir "$EXPORT/directory"
	touch "$EXPORT"/directory/file{1..2000}
	diff <(ls "$EXPORT/directory") <(ls "$MOUNT/directory")
}

setup_topology
setup_server
mount_for_now nfs "$IP1:/" "$MOUNT" -o vers=4.2,proto=rdma,port=20049
run_cases "direct_io "{"100 200","5001 200","1048576 32"} long_directory
