# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#
# make [KDIR=DIR | KERNEL=NAME]   build the module, the library and the command
#
# The other targets are in scripts/make, and docs/testing.md lists them.

O ?= build
PREFIX ?= /usr/local
BUILD := $(abspath $(O))
MAKEFLAGS += --no-print-directory
# On kbuild's command line, our O would send it looking there for the kernel.
MAKEOVERRIDES := $(filter-out O=%,$(MAKEOVERRIDES))

# KERNEL names the guest's kernel. Unless it is given, "make" builds for the running one.
ifeq ($(origin KERNEL),undefined)
KDIR ?= /lib/modules/$(shell uname -r)/build
endif
KERNEL ?= 6.12
GUEST_BUILD := $(BUILD)/$(KERNEL)
GUEST_KDIR = "$$(scripts/fetch.sh kernel '$(KERNEL)')/build"
MODULE_BUILD := $(if $(KDIR),$(BUILD)/kdir$(subst /,-,$(abspath $(KDIR))),$(GUEST_BUILD))

TOOLS := $(patsubst tools/%/Makefile,%,$(wildcard tools/lib/Makefile tools/rxe-like/Makefile))
# $(call each_tool,ARGUMENTS)
each_tool = set -e; $(foreach t,$(TOOLS),mkdir -p $(BUILD)/$t; $(MAKE) -C tools/$t O=$(BUILD)/$t $1;)

.PHONY: all module guest-module tools clean
all: module tools

# "make setup-GROUP" installs what scripts/packages/GROUP lists.
setup-%:
	@scripts/setup.sh $*

guest-module: setup-build setup-guest
	+@scripts/build-module.sh $(GUEST_KDIR) $(GUEST_BUILD) rxe_like

ifdef KDIR
module:
	+@scripts/build-module.sh '$(KDIR)' $(MODULE_BUILD) rxe_like
else
module: guest-module
endif

tools:
	+@$(call each_tool,all)
	@mkdir -p $(BUILD)/rxe-like && ln -sf $(CURDIR)/scripts/rxe-like-run $(BUILD)/rxe-like/

clean:
	rm -rf $(BUILD)

include $(sort $(wildcard scripts/make/*.mk))
