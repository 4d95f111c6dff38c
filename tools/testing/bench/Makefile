# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#
# O is where to build, PREFIX where librxe_like is installed. "make bench" at the top sets both.

O ?= .
PREFIX ?= /usr/local
CFLAGS ?= -O2 -g -Wall -Wextra -Wno-unused-parameter

$(O)/workload: $(wildcard *.c *.h)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) -D_GNU_SOURCE -isystem $(PREFIX)/include -o $@ $(filter %.c,$^) \
		-L$(PREFIX)/lib -Wl,-rpath,$(PREFIX)/lib -lrxe_like -lrdmacm -libverbs
