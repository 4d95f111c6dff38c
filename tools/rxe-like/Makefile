# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause

O ?= .
PREFIX ?= /usr/local
CFLAGS ?= -O2 -g

LIBRARIES := libmnl json-c libibverbs libdw
OBJECTS := $(patsubst %.c,$(O)/%.o,$(wildcard *.c */*.c))

override CPPFLAGS += -D_GNU_SOURCE -I../../rxe_like/uapi -iquote . -iquote .. -iquote ../provider
override CFLAGS += -Wall -Wextra -Wno-missing-field-initializers -Wno-unused-parameter
override LDLIBS += $(shell pkg-config --libs $(LIBRARIES)) -ldl -l:libstdc++.so.6

all: $(O)/rxe-like

$(O)/rxe-like: $(OBJECTS)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LDLIBS)

$(O)/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

install: all
	install -p -D -t $(DESTDIR)$(PREFIX)/bin $(O)/rxe-like
	install -p -D -m 644 -t $(DESTDIR)$(PREFIX)/share/man/man8 rxe-like.8
	install -p -D -m 644 completion.bash \
		$(DESTDIR)$(PREFIX)/share/bash-completion/completions/rxe-like

clean:
	$(RM) $(O)/rxe-like $(OBJECTS) $(OBJECTS:.o=.d)

.PHONY: all install clean

-include $(OBJECTS:.o=.d)
