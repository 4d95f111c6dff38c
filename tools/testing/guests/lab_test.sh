#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#
# "rxe-like run --profile connectx", with its two devices and in a cluster.

. "$(dirname "$0")/run_lib.sh"

cat >program <<'EOF'
# pingpong CLIENT_GID SERVER_GID
pingpong()
{
	"${on[@]}" ibv_rc_pingpong -d mlx5_1 -g "$2" -n 5 >/dev/null &
	until "${on[@]}" ss -Hltn | grep -q :18515; do sleep 0.1; done
	ibv_rc_pingpong -d mlx5_0 -g "$1" -n 5 192.0.2.2 | grep -o 'GID .*' | xargs
	wait $!
}

# This goes before the server's commands.
on=("$@")
"${on[@]}" ibv_devinfo -v -d mlx5_1 | grep -o ATOMIC_HCA
pingpong 3 3 && pingpong 1 3 && pingpong 3 1 && exit 7
EOF

# like_a_lab HOSTS [COMMAND...]
like_a_lab()
{
	local hosts=()

	(($1 == 1)) || hosts=(--hosts "$1")
	expect_status 7 run --profile ConnectX "${hosts[@]}" --fault 'rl0 duplicate --count 1' \
		--fault 'mlx5_1 duplicate --count 1' --capture roce.pcap -- bash program "${@:2}"
	expect_eq "$(<out)" "ATOMIC_HCA
$(printf 'GID ::ffff:192.0.2.%s GID ::ffff:192.0.2.%s\n' 101 102 1 102 101 2)"
	grep 'injected: device mlx5_0 ' err
	grep 'injected: device mlx5_1 ' err
	# Each of the three pairs of addresses has crossed the wire both ways.
	expect_eq "$(tcpdump -nr - <roce.pcap | grep -o '192.0.2.[0-9]*' | paste - - | sort -u | wc -l)" 6
}

run_cases "like_a_lab 1" "like_a_lab 2 rxe-like on host1"
