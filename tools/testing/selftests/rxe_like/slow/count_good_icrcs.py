#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Print how many IPv4 packets of a capture carry the ICRC that scapy computes for them."""

import sys

from scapy.contrib.roce import BTH
from scapy.layers.inet import IP
from scapy.utils import rdpcap


def is_good(packet):
    return IP in packet and packet[BTH].compute_icrc(b"") == bytes(packet)[-4:]


print(sum(map(is_good, rdpcap(sys.argv[1]))))
