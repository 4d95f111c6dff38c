#!/bin/sh
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#
# Print the name of the kernel that suits this machine. make asks before Python is installed.

if ! command -v apt-get >/dev/null; then
	echo host
elif grep -qsxE 'VERSION_CODENAME=(bookworm|trixie)' /etc/os-release; then
	echo 6.12
else
	echo distro
fi
