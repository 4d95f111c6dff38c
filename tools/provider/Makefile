# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
O ?= ../../build/lib
PREFIX ?= /usr/local
LIBDIR ?= $(PREFIX)/lib
INCLUDEDIR ?= $(PREFIX)/include
MANDIR ?= $(PREFIX)/share/man
SYSCONFDIR ?= /etc
# An emulator looks up the target of every return, so calls between files are worth saving.
CFLAGS ?= -O2 -g -flto=auto -fno-plt

VERSION := 1.2.0
SONAME := librxe_like.so.1
LIBRARY := librxe_like.so.$(VERSION)
PRELOAD := librxe_like_preload.so
INTERPOSER := librxe_like_check.so
# libibverbs appends the version of its private interface to a provider's name, and warns every
# program if that file is missing. So the names of future versions exist too: private.c declines them.
PROVIDERS := $(patsubst %,librxe_like-rdmav%.so,34 57 59 $(shell seq 64 99))
UAPI := ../../rxe_like/uapi
HEADERS := $(wildcard infiniband/*.h) $(patsubst %,$(UAPI)/rxe_like_%.h,abi atomic reason)
EXP := rxe_like_exp/infiniband
# The checker is linked into the provider. Only its interceptors are a library of their own.
CHECKER := $(patsubst ../%,%,$(wildcard ../checker/*.c))
OBJECTS := $(patsubst %.c,$(O)/%.o,$(filter-out preload.c %interceptors.c,$(wildcard *.c faults/*.c) \
	$(CHECKER)))
vpath checker/%.c ..

LIB_CFLAGS := -std=gnu11 -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -I. -iquote .. -I$(UAPI) -fPIC -pthread \
	      -fno-strict-aliasing -fno-semantic-interposition -fasynchronous-unwind-tables \
	      -MMD -MP \
	      -Wall -Wextra -Wno-unused-parameter -Wmissing-prototypes
LIB_CFLAGS += $(shell $(CC) -E -include valgrind/memcheck.h -xc /dev/null >/dev/null 2>&1 && \
		echo -DHAVE_VALGRIND)
# libibverbs keeps pointers into the library, so it must never be unloaded.
LIB_LDFLAGS := $(CFLAGS) -shared -pthread -Wl,-z,defs,-z,nodelete

.PHONY: all install clean
all: $(O)/$(LIBRARY) $(O)/$(PRELOAD) $(O)/$(INTERPOSER)

$(O)/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(LIB_CFLAGS) $(CPPFLAGS) $(CFLAGS) -c $< -o $@

# $(call add_links,DIRECTORY)
define add_links
	ln -sf $(LIBRARY) '$1/$(SONAME)' && ln -sf $(SONAME) '$1/librxe_like.so'
	@mkdir -p '$1/libibverbs'
	@for name in $(PROVIDERS); do \
		test -L '$1/libibverbs/'$$name || ln -s ../$(SONAME) '$1/libibverbs/'$$name; \
	done
endef

$(O)/$(LIBRARY): $(OBJECTS) librxe_like.map
	$(CC) $(LIB_LDFLAGS) -Wl,-soname,$(SONAME),--version-script=librxe_like.map $(LDFLAGS) \
		$(OBJECTS) -static-libgcc -libverbs -ldl -o $@
	$(call add_links,$(O))

$(O)/$(PRELOAD): $(O)/preload.o $(O)/$(LIBRARY)
	$(CC) $(LIB_LDFLAGS) -Wl,-soname,$(PRELOAD),-rpath,'$$ORIGIN' $(LDFLAGS) \
		-Wl,--no-as-needed $^ -o $@

$(O)/$(INTERPOSER): $(O)/checker/interceptors.o $(O)/checker/rdma_interceptors.o
	$(CC) $(LIB_LDFLAGS) -Wl,-soname,$(INTERPOSER) $(LDFLAGS) $^ -ldl -o $@

install: all
	install -p -D -m 644 -t '$(DESTDIR)$(LIBDIR)' $(O)/$(LIBRARY) $(O)/$(PRELOAD) \
		$(O)/$(INTERPOSER)
	$(call add_links,$(DESTDIR)$(LIBDIR))
	echo 'driver $(LIBDIR)/libibverbs/librxe_like' | \
		install -D -m 644 /dev/stdin '$(DESTDIR)$(SYSCONFDIR)/libibverbs.d/rxe_like.driver'
	install -p -D -m 644 -t '$(DESTDIR)$(INCLUDEDIR)/infiniband' $(HEADERS)
	install -p -D -m 644 -t '$(DESTDIR)$(INCLUDEDIR)/$(EXP)' $(EXP)/*.h
	set -e; for name in librxe_like.pc librxe_like_exp.pc; do \
		sed 's|@LIBDIR@|$(LIBDIR)|; s|@INCLUDEDIR@|$(INCLUDEDIR)|; s|@VERSION@|$(VERSION)|' \
			$$name.in | \
			install -D -m 644 /dev/stdin '$(DESTDIR)$(LIBDIR)/pkgconfig/'$$name; \
	done
	install -p -D -m 644 -t '$(DESTDIR)$(MANDIR)/man3' man/*.3
	install -p -D -m 644 -t '$(DESTDIR)$(MANDIR)/man7' man/*.7

clean:
	$(RM) -r $(O)/*.[od] $(O)/checker $(O)/faults $(O)/librxe_like*.so* $(O)/libibverbs

-include $(wildcard $(O)/*.d $(O)/*/*.d)
