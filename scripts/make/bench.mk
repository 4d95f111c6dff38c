# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#
# make bench, bench-profile, bench-perftest [KERNEL=NAME] [PEERS=LIST] [ROWS=LIST]
# make bench-host [KDIR=DIR] [PEERS=LIST] [ROWS=LIST]
#
# docs/performance.md explains them. Each leaves its figures in build/TARGET.json too.

WORKLOAD := $(BUILD)/bench/workload
SIW := $(GUEST_BUILD)/siw/siw.ko
GUEST_BENCHES := bench bench-profile bench-perftest

run_bench = tools/testing/bench/bench.py --workload $(WORKLOAD) --json $(BUILD)/$@.json \
	$(if $(PEERS),--peers "$$PEERS") $(if $(ROWS),--rows "$$ROWS")

.PHONY: bench-workload bench-host $(GUEST_BENCHES)
bench-workload: setup-bench stage
	+@$(MAKE) -sC tools/testing/bench O=$(dir $(WORKLOAD)) PREFIX=$(STAGE)/usr

# Debian's kernels leave siw out.
$(SIW): | setup-build setup-guest
	@mkdir -p $(@D)
	@cp -Rsf "$$(scripts/fetch.sh source)/drivers/infiniband/sw/siw/." $(@D)
	+@$(MAKE) -sC $(GUEST_KDIR) M=$(@D) CONFIG_RDMA_SIW=m modules

# The source at hand is that of 6.12.
ifeq ($(KERNEL),6.12)
bench: $(if $(PEERS),,$(SIW))
$(GUEST_BENCHES): $(if $(findstring siw,$(shell echo '$(PEERS)' | tr A-Z a-z)),$(SIW))
else
bench: export PEERS ?= rxe_like,rdma_rxe,udp,udp-gso
endif

bench-profile: export PEERS ?= rxe_like
bench-profile: export ROWS ?= speed
bench-profile: BENCH_MODE := --profile
bench-perftest: BENCH_MODE := --perftest

$(GUEST_BENCHES): bench-workload guest-module
	@$(run_bench) $(BENCH_MODE) --kernel $(KERNEL) $(addprefix --module ,$(filter $(SIW),$^)) \
		--module $(GUEST_BUILD)/rxe_like/rxe_like.ko

bench-host: bench-workload module
	@$(run_bench) --host --module $(MODULE_BUILD)/rxe_like/rxe_like.ko
