# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#
# make [KDIR=DIR | KERNEL=NAME]   build the module, the library and the command
#
# The targets that test and measure are in scripts/checks.mk. docs/developing/tests.md lists them.

O ?= build
PREFIX ?= /usr/local
BUILD := $(abspath $(O))
MAKEFLAGS += --no-print-directory
# kbuild must not inherit O, because it would look for the kernel there.
MAKEOVERRIDES := $(filter-out O=%,$(MAKEOVERRIDES))

# KERNEL names the guest's kernel. Unless it is given, "make" builds for the running one.
ifeq ($(origin KERNEL),undefined)
KDIR ?= /lib/modules/$(shell uname -r)/build
endif
ifndef KERNEL
KERNEL := $(shell scripts/fetch.sh default-kernel)
endif
GUEST_BUILD := $(BUILD)/$(if $(findstring /,$(KERNEL)),tree$(subst /,-,$(abspath $(KERNEL))),$(KERNEL))
GUEST_KDIR = "$$(scripts/fetch.sh kernel '$(KERNEL)')/build"
MODULE_BUILD := $(if $(KDIR),$(BUILD)/kdir$(subst /,-,$(abspath $(KDIR))),$(GUEST_BUILD))

# $(call each_tool,ARGUMENTS). The command finds the libraries in ../lib, as it does once installed.
each_tool = $(MAKE) -C tools/provider O=$(BUILD)/lib $1 && \
	$(MAKE) -C tools/rxe-like O=$(BUILD)/rxe-like $1

.PHONY: all module guest-module tools clean
all: module tools

# "make setup-GROUP" installs that group of scripts/packages.
setup-%:
	@scripts/setup.sh $*

guest-module: setup-build setup-guest $(if $(filter debug,$(KERNEL)),setup-kernel)
	+@tools/runner/build-module.sh $(GUEST_KDIR) $(GUEST_BUILD) rxe_like

ifdef KDIR
module:
	+@tools/runner/build-module.sh '$(KDIR)' $(MODULE_BUILD) rxe_like
else
module: guest-module
endif

tools:
	+@$(call each_tool,all)
	@mkdir -p $(BUILD)/rxe-like && ln -sf \
		$(addprefix $(CURDIR)/tools/runner/rxe-like-,run on explore) $(BUILD)/rxe-like/

clean:
	rm -rf $(BUILD)

# make install, make uninstall [KDIR=DIR] [DESTDIR=DIR] [PREFIX=DIR] [LIBDIR=DIR]

MODULE := $(MODULE_BUILD)/rxe_like/rxe_like.ko
MODULE_RELEASE = $$(/sbin/modinfo -F vermagic $(MODULE) | cut -d' ' -f1)
SHARE = $(DESTDIR)$(PREFIX)/share

# "rxe-like run" is installed with the module's source, which it builds for its guest.
RUNNER := tools/runner rxe_like

refresh_system = $(if $(DESTDIR),:,/sbin/depmod $(MODULE_RELEASE) && /sbin/ldconfig)

# Wireshark looks only in the system's library directory, whatever PREFIX is.
SYSTEM_LIBDIR = $(abspath /usr/lib/$(shell $(CC) -print-multi-os-directory)/$(shell $(CC) -print-multiarch))
WIRESHARK_PLUGINS ?= $(SYSTEM_LIBDIR)/wireshark/plugins

.PHONY: install install-module install-tools install-runner install-dissector uninstall
install: install-module install-tools install-runner install-dissector
	$(refresh_system)

install-module: module
	install -Dm644 -t "$(DESTDIR)/lib/modules/$(MODULE_RELEASE)/updates" $(MODULE)

install-tools: tools
	+@$(call each_tool,install DESTDIR='$(DESTDIR)' PREFIX='$(PREFIX)')

install-dissector:
	install -Dm644 -t '$(DESTDIR)$(WIRESHARK_PLUGINS)' tools/wireshark/rxe_like.lua

install-runner:
	install -d '$(SHARE)/rxe_like' '$(DESTDIR)$(PREFIX)/bin'
	tar -c --exclude=__pycache__ --mode=go=rX $(RUNNER) | tar -xp --no-same-owner -C '$(SHARE)/rxe_like'
	ln -sf $(addprefix ../share/rxe_like/tools/runner/rxe-like-,run on explore) \
		'$(DESTDIR)$(PREFIX)/bin/'
	install -Dm644 -t '$(SHARE)/man/man1' tools/runner/rxe-like-run.1
	ln -sf rxe-like-run.1 '$(SHARE)/man/man1/rxe-like-on.1'
	ln -sf rxe-like-run.1 '$(SHARE)/man/man1/rxe-like-explore.1'
	$(foreach f,$(wildcard scripts/modprobe.d/*.conf),install -m644 $f '$(SHARE)/rxe_like')

# Install into an empty directory to learn which files there are, then remove those, and the
# directories that are ours alone.
uninstall:
	rm -rf $(BUILD)/installed
	@$(MAKE) -s install DESTDIR=$(BUILD)/installed
	find $(BUILD)/installed ! -type d -printf '$(DESTDIR)/%P\0' | xargs -0 rm -f
	rm -rf '$(SHARE)/rxe_like' '$(DESTDIR)$(or $(INCLUDEDIR),$(PREFIX)/include)/rxe_like_exp'
	$(refresh_system)

# make guest [KERNEL=NAME]: build everything, and write the script $(GUEST). That calls
# scripts/guest.sh with this kernel, and with the module, the library and the command just built.

GUEST := $(GUEST_BUILD)/guest
STAGE := $(BUILD)/stage

.PHONY: stage guest
stage: setup-build
	+@$(call each_tool,-s install DESTDIR= PREFIX=$(STAGE)/usr LIBDIR=$(STAGE)/usr/lib \
		SYSCONFDIR=$(STAGE)/etc)
	@$(MAKE) -s install-runner DESTDIR= PREFIX=$(STAGE)/usr

guest: guest-module stage
	@ln -sfn "$$(scripts/fetch.sh kernel '$(KERNEL)')" $(GUEST_BUILD)/kernel
	@printf '#!/bin/sh\nexec %s "$$@"\n' "$(CURDIR)/scripts/guest.sh --kernel $(GUEST_BUILD)/kernel \
		--module $(GUEST_BUILD)/rxe_like/rxe_like.ko \
		--share $(CURDIR) --path $(STAGE)/usr/bin \
		--libdir $(STAGE)/usr/lib" >$(GUEST).new
	@chmod +x $(GUEST).new && mv $(GUEST).new $(GUEST)

# make demo [KERNEL=NAME]

.PHONY: demo
demo: guest
	@mkdir -p $(BUILD)/demo
	set -e; for name in masked_atomics reused_buffer; do \
		$(CC) -O2 -g -I$(STAGE)/usr/include examples/$$name.c -o $(BUILD)/demo/$$name \
			-L$(STAGE)/usr/lib -lrxe_like -libverbs; \
	done
	@echo "Booting a guest with Linux $(KERNEL)..."
	@$(GUEST) --path $(BUILD)/demo -- scripts/demo.sh </dev/null
	@$(CC) -O1 -g tools/testing/guests/planted.c -o $(BUILD)/demo/planted -libverbs
	@printf '\n=== Each error path of a faulty program, in a guest of its own\n'
	@echo '$$ rxe-like explore --budget 20s -- planted faulty'
	@$(STAGE)/usr/bin/rxe-like explore --kernel $(GUEST_BUILD)/kernel --budget 20s \
		--module $(GUEST_BUILD)/rxe_like/rxe_like.ko -- $(BUILD)/demo/planted faulty \
		>$(BUILD)/demo/report.txt; test $$? = 66
	@echo 'The stacks, and the commands that repeat each bug, are in $(BUILD)/demo/report.txt'

include scripts/checks.mk
