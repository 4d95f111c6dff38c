# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
O ?= ../../build/lib
PREFIX ?= /usr/local
LIBDIR ?= $(PREFIX)/lib
INCLUDEDIR ?= $(PREFIX)/include
MANDIR ?= $(PREFIX)/share/man
CFLAGS ?= -O2 -g

VERSION := 1.0.0
SONAME := librxe_like.so.1
LIBRARY := librxe_like.so.$(VERSION)
PRELOAD := librxe_like_preload.so
UAPI := ../../rxe_like/uapi
HEADERS := infiniband/rxe_like.h $(UAPI)/rxe_like_abi.h $(UAPI)/rxe_like_reason.h
OBJECTS := $(patsubst %.c,$(O)/%.o,$(filter-out preload.c,$(wildcard *.c)))

LIB_CFLAGS := -std=gnu11 -D_GNU_SOURCE -I. -I$(UAPI) -fPIC -pthread -MMD -MP \
	      -Wall -Wextra -Wno-unused-parameter -Wmissing-prototypes
# A context keeps pointers into the library, so it must never be unloaded.
LIB_LDFLAGS := -shared -pthread -Wl,--version-script=librxe_like.map,-z,defs,-z,nodelete

.PHONY: all install clean
all: $(O)/$(LIBRARY) $(O)/$(PRELOAD)

$(O)/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(LIB_CFLAGS) $(CPPFLAGS) $(CFLAGS) -c $< -o $@

link = $(CC) $(LIB_LDFLAGS) -Wl,-soname,$1 $(LDFLAGS) $(filter %.o,$^) -libverbs -ldl -o $@
add_links = ln -sf $(LIBRARY) '$1/$(SONAME)' && ln -sf $(SONAME) '$1/librxe_like.so'

$(O)/$(LIBRARY): $(OBJECTS) librxe_like.map
	$(call link,$(SONAME))
	$(call add_links,$(O))

# It holds the whole library, so that a process which also links that has one set of tables.
$(O)/$(PRELOAD): $(OBJECTS) $(O)/preload.o librxe_like.map
	$(call link,$(PRELOAD))

install: all
	install -p -D -m 644 -t '$(DESTDIR)$(LIBDIR)' $(O)/$(LIBRARY) $(O)/$(PRELOAD)
	$(call add_links,$(DESTDIR)$(LIBDIR))
	install -p -D -m 644 -t '$(DESTDIR)$(INCLUDEDIR)/infiniband' $(HEADERS)
	sed 's|@LIBDIR@|$(LIBDIR)|; s|@INCLUDEDIR@|$(INCLUDEDIR)|; s|@VERSION@|$(VERSION)|' \
		librxe_like.pc.in | \
		install -D -m 644 /dev/stdin '$(DESTDIR)$(LIBDIR)/pkgconfig/librxe_like.pc'
	install -p -D -m 644 -t '$(DESTDIR)$(MANDIR)/man3' man/*.3

clean:
	$(RM) $(O)/*.[od] $(O)/librxe_like*.so*

-include $(wildcard $(O)/*.d)
