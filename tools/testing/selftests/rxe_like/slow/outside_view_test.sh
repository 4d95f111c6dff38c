#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#
# What other people's decoders and collectors make of the device.

. "$(dirname "$0")/../hosts_lib.sh"

# The capture is beyond the router, so that host 1 goes on sending batches. The router cuts them
# up, as a NIC would.
capture_far_end()
{
	local before packets frames

	configure 9 "link set to2 gso_max_segs 1"
	start_capture 2 eth -Q in
	before=$(on 1 cat /sys/class/net/eth/statistics/tx_packets)
	stream -s 65536 rlh1 rlh2
	stream -6 -s 65533 rlh1 rlh2
	frames=$(($(on 1 cat /sys/class/net/eth/statistics/tx_packets) - before))
	packets=$(counter rlh1 sent_pkts)
	((frames < packets / 2)) || fail "$packets packets in $frames frames is no batching"
	stream -s 5000 rlh2 rlh1
	rping_hosts 1 198.18.1.1 2 198.18.2.1
	flush_capture eth 1 198.18.2.1
	tcpdump -Z root -r "$SCRATCH/eth.pcap" -w "$SCRATCH/roce.pcap" udp port 4791
}

# It can compute the ICRC of IPv4 packets only.
scapy()
{
	expect_eq "$("$TEST_DIR/slow/count_good_icrcs.py" "$SCRATCH/roce.pcap")" \
		"$(captured eth ip | wc -l)" "packets with a good ICRC"
}

tshark_decodes()
{
	tshark -r "$SCRATCH/roce.pcap" -T fields -e infiniband.bth.opcode -e _ws.malformed \
		>"$SCRATCH/decoded"
	expect_eq "$(wc -l <"$SCRATCH/decoded")" "$(captured eth | wc -l)" frames
	expect_failure grep -vP '^\d+\t$' "$SCRATCH/decoded"
	expect_eq "$(cut -f1 "$SCRATCH/decoded" | sort -nu | xargs)" "4 6 7 8 12 13 14 15 17 100" opcodes
}

node_exporter()
{
	local metrics

	spawn prometheus-node-exporter "--web.listen-address=127.0.0.1:$PORT" \
		--collector.disable-defaults --collector.infiniband
	wait_for listening "$PORT"
	metrics=$(curl -sf --noproxy '*' http://127.0.0.1:"$PORT/metrics")
	expect_match "$metrics" 'node_scrape_collector_success\{collector="infiniband"\} 1'
	expect_match "$metrics" 'node_infiniband_info\{board_id="[^"]+",device="rlh1"'
	expect_match "$metrics" \
		"node_infiniband_port_packets_transmitted_total\{device=\"rlh1\",port=\"1\"\} $(
			counter rlh1 sent_pkts)"$'\n'
}

route_hosts
capture_far_end >&2
run_cases scapy tshark_decodes node_exporter
