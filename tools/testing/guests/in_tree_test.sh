#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#
# scripts/add-to-kernel.sh, on the three files of a kernel tree that it edits.
# "make test-in-tree" also compiles the result.

. "$(dirname "$0")/run_lib.sh"

brings_the_driver_and_what_its_tests_read()
{
	local file

	mkdir -p linux/{drivers/infiniband/sw,tools/testing/selftests}
	echo 'source "drivers/infiniband/sw/rxe/Kconfig"' >linux/drivers/infiniband/Kconfig
	echo "obj-\$(CONFIG_RDMA_RXE) += rxe/" >linux/drivers/infiniband/sw/Makefile
	echo 'TARGETS += rtc' >linux/tools/testing/selftests/Makefile
	expect_status 0 "$HERE/../../../scripts/add-to-kernel.sh" linux
	ls linux/drivers/infiniband/sw/rxe_like/{Kconfig,main.c}
	for file in check.md faults.md network.sh rxe_like.lua examples; do
		ls -d "linux/tools/testing/selftests/rxe_like/$file"
	done
}

run_cases brings_the_driver_and_what_its_tests_read
