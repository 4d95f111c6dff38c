# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#
# *_test.c      harness programs, each run within the standard topology
# *_test.sh     shell tests, on lib.sh
# common/*.c    linked into those programs, and into helpers/*.c, which shell tests run
# slow/         shell tests that take too long for every run

# Where lib.mk is, and the directory that holds the module's uapi/ and the examples.
KSELFTEST ?= ..
DRIVER ?= ../../../../rxe_like
EXAMPLES ?= ../../../../examples

HARNESS_TESTS := $(basename $(wildcard *_test.c))

TEST_GEN_PROGS := $(HARNESS_TESTS)
TEST_PROGS := $(wildcard *_test.sh)
TEST_GEN_FILES := bin helpers examples
TEST_FILES := $(filter-out $(TEST_PROGS),$(wildcard *.sh *.py *.tsv)) slow
TEST_FILES += $(wildcard ../../../../scripts/modprobe.d/*.conf)

# Under -I, kselftest/ also makes "../kselftest_harness.h" resolve outside a kernel tree.
CFLAGS += -Og -g -Wall -MMD -MP -I. -Icommon -I$(DRIVER) -I$(DRIVER)/uapi
CFLAGS += -isystem $(KSELFTEST) -isystem $(KSELFTEST)/kselftest
LDLIBS += -lrxe_like -lrdmacm -libverbs -lpthread

OVERRIDE_TARGETS := 1
include $(KSELFTEST)/lib.mk

COMMON := $(OUTPUT)/obj/common.a
HELPERS := $(patsubst %.c,$(OUTPUT)/%,$(wildcard helpers/*.c))
EXAMPLE_PROGS := $(patsubst $(EXAMPLES)/%.c,$(OUTPUT)/examples/%,$(wildcard $(EXAMPLES)/*.c))

# $(OUTPUT)/helpers may be the directory of their sources, which lib.mk would remove.
override CLEAN = $(RM) -r $(TEST_GEN_PROGS) $(HELPERS) $(EXAMPLE_PROGS) $(OUTPUT)/bin $(OUTPUT)/obj

$(OUTPUT)/bin: $(HARNESS_TESTS:%=$(OUTPUT)/bin/%)
$(OUTPUT)/helpers: $(HELPERS)
$(OUTPUT)/examples: $(EXAMPLE_PROGS)
$(TEST_GEN_FILES):
	@mkdir -p $@

$(TEST_GEN_PROGS): $(OUTPUT)/%:
	@printf '#!/bin/sh\ncd "$${0%%/*}" && exec ./topology.sh bin/$* "$$@"\n' >$@
	@chmod +x $@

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

$(OUTPUT)/obj/examples/%.o: $(EXAMPLES)/%.c
	$(compile)

$(COMMON): $(patsubst %.c,$(OUTPUT)/obj/%.o,$(wildcard common/*.c))
	@mkdir -p $(@D)
	$(Q)$(RM) $@ && $(AR) rcs $@ $^

$(OUTPUT)/bin/%: $(OUTPUT)/obj/%.o $(COMMON)
	$(link)

$(OUTPUT)/helpers/%: $(OUTPUT)/obj/helpers/%.o $(COMMON)
	$(link)

$(OUTPUT)/examples/%: $(OUTPUT)/obj/examples/%.o
	$(link)

.SECONDARY:
-include $(wildcard $(OUTPUT)/obj/*.d $(OUTPUT)/obj/*/*.d)
