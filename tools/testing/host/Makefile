# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#
# The module's files that hold no kernel state, built for the host with ASan and UBSan.
#
# make check                        *_test.c, and a short run of each *_fuzz.c, as TAP
# make fuzz [DURATION=] [SEED=]     a long run of each; its corpus and findings stay in $(O)

O ?= ../../../build/host
CLANG ?= clang
DURATION ?= 1200
SEED ?= 1

DRIVER := ../../../rxe_like
COMMON := ../selftests/rxe_like/common
VPATH := $(addprefix $(DRIVER)/,wire queue core) $(COMMON)

TESTS := $(patsubst %.c,$(O)/%,$(wildcard *_test.c))
FUZZERS := $(patsubst %.c,$(O)/%,$(wildcard *_fuzz.c))
SHARED := $(patsubst %,$(O)/%.o,packet opcode cqe wqe gather check seeded peer_codec atomic_model)
# shim.h stands in for all of these.
STUBS := $(addprefix $(O)/include/,compat.h rdma/ib_verbs.h \
	   $(addprefix linux/,bits.h build_bug.h list.h minmax.h nospec.h))

# Not position-independent: older ASan runtimes collide with widely randomised addresses.
SANITIZE := -fsanitize=address,undefined -fno-sanitize-recover=all
FLAGS := -std=gnu11 -O1 -g -Wall -fno-strict-aliasing -fno-pie -MMD -MP $(SANITIZE) \
	 -fsanitize=fuzzer-no-link -include shim.h -I$(O)/include -I$(DRIVER) -I$(COMMON)
export ASAN_OPTIONS := detect_leaks=0

.PHONY: all check fuzz clean
all: $(TESTS) $(FUZZERS)

check: all
	@./tap.sh $(TESTS) $(FUZZERS:%='% -seed=1 -runs=200000 -len_control=0 -max_len=512 -artifact_prefix=$(O)/')

fuzz: $(FUZZERS:%=%.run)

%.run: %
	@mkdir -p $<.corpus
	$< -seed=$(SEED) -max_total_time=$(DURATION) -len_control=0 -use_value_profile=1 -verbosity=0 \
		-print_final_stats=1 -artifact_prefix=$<- $<.corpus

$(STUBS):
	@mkdir -p $(@D) && touch $@

$(O)/%.o: %.c | $(STUBS)
	$(CLANG) $(FLAGS) -c $< -o $@

$(FUZZERS): SANITIZE += -fsanitize=fuzzer
$(TESTS) $(FUZZERS): %: %.o $(SHARED)
	$(CLANG) -no-pie $(SANITIZE) $^ -o $@

clean:
	rm -rf $(O)

-include $(wildcard $(O)/*.d)
