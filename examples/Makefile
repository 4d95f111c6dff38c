# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#
# Builds the examples against an installed librxe_like, as a program of your own would be built.

CFLAGS ?= -O2 -Wall
CPPFLAGS += $(shell pkg-config --cflags librxe_like)
LDLIBS += $(shell pkg-config --libs librxe_like)

PROGRAMS := $(basename $(wildcard *.c))

.PHONY: all clean
all: $(PROGRAMS)

wide_lock: CPPFLAGS += $(shell pkg-config --cflags librxe_like_exp)
reconnect: LDLIBS += -lrdmacm
reconnect recovering_lock: LDLIBS += -pthread

%: %.c $(wildcard *.h)
	$(CC) $(CPPFLAGS) $(CFLAGS) $(LDFLAGS) $< $(LDLIBS) -o $@

clean:
	$(RM) $(PROGRAMS)
