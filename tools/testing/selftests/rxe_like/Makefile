# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#
# SUBJECT/*_test.c    harness programs, each run within the standard topology
# SUBJECT/*_test.sh   shell tests, on lib.sh
# common/*.c          linked into those programs, and into helpers/*.c, which shell tests run
# slow/               shell tests that take too long for every run
#
# kselftest wants a collection's tests in one directory, so each gets a small launcher there.

# Where lib.mk is, the module's uapi/, and the other parts of the project that are tested.
KSELFTEST ?= ..
DRIVER ?= ../../../../rxe_like
EXAMPLES ?= ../../../../examples
RECIPES ?= ../../../../docs/testing/faults.md
CHECK_MANUAL ?= $(dir $(RECIPES))check.md
DISSECTOR ?= ../../../wireshark/rxe_like.lua

HARNESS_SOURCES := $(wildcard */*_test.c)
HARNESS_TESTS := $(basename $(notdir $(HARNESS_SOURCES)))
SHELL_SOURCES := $(filter-out slow/%,$(wildcard */*_test.sh))
SHELL_TESTS := $(notdir $(SHELL_SOURCES))
STRAYS := $(filter-out $(SHELL_TESTS),$(wildcard *_test.c *_test.sh))
vpath %_test.c $(sort $(dir $(HARNESS_SOURCES)))

TEST_GEN_PROGS := $(HARNESS_TESTS) $(SHELL_TESTS)
ifneq ($(words $(TEST_GEN_PROGS)),$(words $(sort $(TEST_GEN_PROGS))))
$(error two folders have a test of the same name)
endif
ifneq ($(STRAYS),)
$(error move $(STRAYS) into the folder of its subject)
endif
TEST_GEN_FILES := bin helpers examples
TEST_FILES := $(filter-out $(SHELL_TESTS),$(wildcard *.sh *.py *.tsv))
TEST_FILES += $(patsubst %/,%,$(sort $(dir $(SHELL_SOURCES)))) slow
TEST_FILES += $(wildcard ../../../../scripts/modprobe.d/*.conf) $(RECIPES) $(DISSECTOR)
TEST_FILES += $(CHECK_MANUAL)
TEST_FILES += ../../../runner/guest/network.sh

# Under -I, kselftest/ also makes "../kselftest_harness.h" resolve outside a kernel tree.
CFLAGS += -Og -g -Wall -MMD -MP -I. -Icommon -I$(DRIVER) -I$(DRIVER)/uapi
CFLAGS += -isystem $(KSELFTEST) -isystem $(KSELFTEST)/kselftest
LDLIBS += -lrxe_like -lrdmacm -libverbs -lpthread

OVERRIDE_TARGETS := 1
include $(KSELFTEST)/lib.mk

COMMON := $(OUTPUT)/obj/common.a
HELPERS := $(patsubst %.c,$(OUTPUT)/%,$(wildcard helpers/*.c)) $(OUTPUT)/helpers/exp_in_cxx
EXAMPLE_PROGS := $(patsubst $(EXAMPLES)/%.c,$(OUTPUT)/examples/%,$(wildcard $(EXAMPLES)/*.c))
EXAMPLE_PROGS += $(patsubst $(EXAMPLES)/%.sh,$(OUTPUT)/examples/%,$(wildcard $(EXAMPLES)/*.sh))

# $(OUTPUT)/helpers may be the directory of their sources, which lib.mk would remove.
override CLEAN = $(RM) -r $(TEST_GEN_PROGS) $(HELPERS) $(EXAMPLE_PROGS) $(OUTPUT)/bin $(OUTPUT)/obj

$(OUTPUT)/bin: $(HARNESS_TESTS:%=$(OUTPUT)/bin/%)
$(OUTPUT)/helpers: $(HELPERS)
$(OUTPUT)/examples: $(EXAMPLE_PROGS)
$(TEST_GEN_FILES):
	@mkdir -p $@

# $(call launcher,COMMAND)
launcher = @printf '\#!/bin/sh\ncd "$${0%%/*}" && exec $1 "$$@"\n' >$@ && chmod +x $@

$(HARNESS_TESTS:%=$(OUTPUT)/%): $(OUTPUT)/%:
	$(call launcher,./topology.sh bin/$*)

# Rewritten each time, since the test may have moved to another folder.
.PHONY: $(SHELL_TESTS:%=$(OUTPUT)/%)
$(SHELL_TESTS:%=$(OUTPUT)/%): $(OUTPUT)/%:
	$(call launcher,$(filter %/$*,$(SHELL_SOURCES)))

define compile
	$(call msg,CC,,$@)
	@mkdir -p $(@D)
	$(Q)$(CC) $(CFLAGS) -c $< -o $@
endef

define link
	@mkdir -p $(@D)
	$(Q)$(CC) $(LDFLAGS) $^ $(LDLIBS) -o $@
endef

$(OUTPUT)/obj/%.o: %.c
	$(compile)

$(OUTPUT)/obj/tests/%.o: %.c
	$(compile)

$(OUTPUT)/obj/examples/%.o: $(EXAMPLES)/%.c
	$(compile)

$(COMMON): $(patsubst %.c,$(OUTPUT)/obj/%.o,$(wildcard common/*.c))
	@mkdir -p $(@D)
	$(Q)$(RM) $@ && $(AR) rcs $@ $^

$(OUTPUT)/bin/%: $(OUTPUT)/obj/tests/%.o $(COMMON)
	$(link)

$(OUTPUT)/helpers/%: $(OUTPUT)/obj/helpers/%.o $(COMMON)
	$(link)

EXP_FLAGS = $(shell pkg-config --cflags librxe_like_exp)
$(OUTPUT)/obj/examples/wide_lock.o: CFLAGS += $(EXP_FLAGS)

# wide.o is rebuilt whenever the headers change.
$(OUTPUT)/helpers/exp_in_cxx: helpers/exp_in_cxx.cc $(OUTPUT)/obj/common/wide.o
	@mkdir -p $(@D)
	$(Q)CPATH=$(strip $(EXP_FLAGS:-I%=%)) $(CXX) -std=c++11 -pedantic -Wall -Werror $< -libverbs -o $@

$(OUTPUT)/examples/%: $(OUTPUT)/obj/examples/%.o
	$(link)

$(OUTPUT)/examples/%: $(EXAMPLES)/%.sh
	$(Q)install -D $< $@

.SECONDARY:
-include $(wildcard $(OUTPUT)/obj/*.d $(OUTPUT)/obj/*/*.d)
