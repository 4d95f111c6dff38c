# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#
# The targets that test and measure. The top Makefile includes this file.

# make lint [LINT='CHECK...']

# make gives LINT a default value, for its built-in rules.
LINT :=

.PHONY: lint
lint: setup-build setup-guest setup-lint
	+@scripts/lint.sh $(BUILD)/lint $(LINT)

# make test, make test-slow [KERNEL=NAME] [TEST='NAME[:CASE]...'] [JOBS=N] [GUEST_ARGS=...]
# make selftests [KDIR=DIR | KERNEL=NAME]: the selftests, installed for run_kselftest.sh

SELFTESTS := tools/testing/selftests/rxe_like

# $(call install_selftests,KDIR,BUILD)
install_selftests = scripts/install-selftests.sh $1 $2 $(BUILD)/selftests $(STAGE)/usr

.PHONY: selftests guest-selftests test test-slow
selftests: setup-test module stage
	+@$(call install_selftests,$(or $(KDIR),$(GUEST_KDIR)),$(MODULE_BUILD))
	@echo "Run as root: $(MODULE_BUILD)/kselftest/run_kselftest.sh -c rxe_like"

guest-selftests: setup-test guest
	+@$(call install_selftests,$(GUEST_KDIR),$(GUEST_BUILD))

test: guest-selftests
	@scripts/run-tests.sh $(GUEST_BUILD) rxe_like $(TEST)

test-slow: setup-slow guest-selftests
	@scripts/run-tests.sh $(GUEST_BUILD) rxe_like/slow $(TEST)

# make fuzz-host [DURATION=SECONDS] [SEED=N]
# make fuzz-guest, make storm, make litmus [DURATION=SECONDS] [SEED=N] [KERNEL=NAME] [TEST='NAME...']
#
# The seeded tests of "make test", with each fuzzer or storm running for DURATION.

SEED ?= 1

.PHONY: fuzz-host fuzz-guest storm litmus
fuzz-host fuzz-guest: DURATION ?= 1200
fuzz-guest: TEST ?= fuzz_packet fuzz_ring fuzz_command fuzz_netlink
storm: DURATION ?= 60
storm: TEST ?= storm_objects storm_removal bad_link
litmus: DURATION ?= 10
litmus: TEST = litmus
litmus: GUEST_ARGS += --parallel

fuzz-host: setup-build setup-test
	+@$(MAKE) -C tools/testing/host O=$(BUILD)/host-tests DURATION='$(DURATION)' SEED='$(SEED)' fuzz

# These bypass run_kselftest.sh, whose timeout would cut them short.
fuzz-guest storm litmus: guest-selftests
	@set -e; for test in $(TEST); do \
		$(GUEST) --append slub_debug=FZP --timeout $$((20 * $(DURATION) + 1200)) \
			--env RXE_LIKE_SECONDS='$(DURATION)' --env RXE_LIKE_SEED='$(SEED)' \
			--env VERBOSE=1 $(GUEST_ARGS) -- $(GUEST_BUILD)/kselftest/rxe_like/$${test}_test*; \
	done

# make test-debug [TEST=...] [JOBS=N] [GUEST_ARGS=...]: the selftests on the debug kernel
# make coverage: the lines of the module that they ran

COVERAGE := $(BUILD)/debug/coverage

ifeq ($(KERNEL),debug)
export GCOV_PROFILE := y
endif

DEBUG_GUEST_ARGS := --timeout 43200 --append slub_debug=- --append kasan_multi_shot \
	--output $(COVERAGE) $(GUEST_ARGS) scripts/debug/watch.sh $(COVERAGE)

.PHONY: test-debug coverage
test-debug: setup-coverage
	+@$(MAKE) guest-selftests KERNEL=debug
	@echo timeout=0 >$(BUILD)/debug/kselftest/rxe_like/settings
	@rm -rf $(COVERAGE)
	@GUEST_ARGS='$(DEBUG_GUEST_ARGS)' scripts/run-tests.sh $(BUILD)/debug rxe_like $(TEST)
	@scripts/debug/coverage.sh $(COVERAGE) | grep ^TOTAL

coverage: setup-coverage
	@scripts/debug/coverage.sh $(COVERAGE)

# make test-12, test-13, test-sid   the demo and the selftests, as a user in a root of that Debian
# make test-5.10, test-rt, test-newest, test-newest-rt, test-arm64   the selftests on that kernel
# make test-host-kernel             "rxe-like run --kernel host" in a root without apt and dpkg
# make test-rdma-core [VERSIONS=...] the provider with other releases of libibverbs
# make test-builds                  the module with clang, and for a kernel with few options
#
# Unless TEST is given, these run the main selftests.

MAIN_TESTS := stock_tools kernel_verbs cq device masked_atomic memory odp:odp preemption \
	protocol_responder provider provider_choice qp rc ring unreliable
PORT_TESTS = TEST='$(or $(TEST),$(MAIN_TESTS))'

.PHONY: $(addprefix test-,12 13 sid 5.10 rt newest newest-rt arm64 host-kernel builds)
test-12 test-13 test-sid: test-%:
	+@scripts/suite.sh $* make demo
	+@scripts/suite.sh $* make test $(PORT_TESTS)
	@scripts/suite.sh $* scripts/ci-run.sh ibv_devinfo -d rl1 </dev/null

test-5.10 test-rt: test-%:
	+@$(MAKE) test KERNEL=$* $(PORT_TESTS)

test-newest test-newest-rt: test-%:
	+@scripts/suite.sh 13 make test KERNEL=$* $(PORT_TESTS)

test-host-kernel:
	@scripts/suite.sh --root 13 scripts/setup.sh host-kernel
	@scripts/suite.sh --without-apt 13 scripts/ci-run.sh --kernel host ibv_devinfo -d rl1 </dev/null

test-arm64: setup-arm64
	+@kernel=$$(scripts/fetch.sh kernel arm64) && \
	O=$(BUILD)/arm64 $(MAKE) test KERNEL=arm64 \
		CC="aarch64-linux-gnu-gcc --sysroot=$$kernel/root" $(PORT_TESTS)

.PHONY: test-rdma-core
test-rdma-core: guest-selftests
	@scripts/test-rdma-core-versions.sh $(GUEST_BUILD) $(or $(VERSIONS),57 59 64 65)

test-builds: setup-kernel setup-clang
	+@scripts/test-builds.sh $(BUILD) $(BUILDS)

# make deb, make rpm: the packages, in $(DEBS) and $(RPMS). The other targets check each way of shipping.

DEBS := $(BUILD)/deb
RPMS := $(BUILD)/rpm
SHIPPED := LICENSE Makefile debian docs rxe_like scripts tools

.PHONY: deb rpm test-deb test-install test-fresh test-in-tree
deb: setup-build setup-deb
	rm -rf $(DEBS)
	mkdir -p $(DEBS)/source
	tar -c $(SHIPPED) | tar -x -C $(DEBS)/source
	cd $(DEBS)/source && env -u MAKEFLAGS -u O DEB_BUILD_OPTIONS=noautodbgsym \
		dpkg-buildpackage --build=binary --no-sign
	rm -rf $(DEBS)/source
	lintian --fail-on error,warning $(DEBS)/*.changes

# setup-build has installed what the spec asks for, which Debian's rpm cannot see.
rpm: setup-build setup-rpm
	rm -rf $(RPMS)
	mkdir -p $(RPMS)/SOURCES
	tar -czf $(RPMS)/SOURCES/rxe-like.tar.gz --transform 's|^|rxe-like/|S' $(SHIPPED)
	env -u MAKEFLAGS -u O rpmbuild -bb --nodeps --define '_topdir $(RPMS)' scripts/rxe-like.spec

test-deb: deb setup-guest setup-ship
	scripts/ship/deb.sh $(KERNEL) $(DEBS)

test-install: setup-build setup-guest setup-ship
	scripts/ship/install.sh $(KERNEL)

test-fresh: setup-ship
	TEST='$(TEST)' scripts/ship/fresh.sh

test-in-tree: setup-build setup-kernel
	scripts/ship/in-tree.sh $(BUILD)/in-tree

# Debian 12 has no actionlint. conda-forge does: micromamba install -c conda-forge actionlint
.PHONY: test-action
test-action: setup-lint
	actionlint .github/workflows/example.yml

# make bench, bench-profile, bench-clock, bench-perftest [KERNEL=NAME] [PEERS=LIST] [ROWS=LIST]
# make bench-host [KDIR=DIR] [PEERS=LIST] [ROWS=LIST]
#
# docs/reference/performance.md explains them. Each leaves build/TARGET.json and build/TARGET.svg.

WORKLOAD := $(BUILD)/bench/workload
SIW := $(GUEST_BUILD)/siw/siw.ko
GUEST_BENCHES := bench bench-profile bench-clock bench-perftest

run_bench = tools/testing/bench/bench.py --workload $(WORKLOAD) --json $(BUILD)/$@.json \
	--chart $(BUILD)/$@.svg $(if $(PEERS),--peers "$$PEERS") $(if $(ROWS),--rows "$$ROWS")

.PHONY: bench-workload bench-host $(GUEST_BENCHES)
bench-workload: setup-bench stage
	+@$(MAKE) -sC tools/testing/bench O=$(dir $(WORKLOAD)) PREFIX=$(STAGE)/usr

# Debian's kernels leave siw out.
$(SIW): | setup-build setup-guest
	@mkdir -p $(@D)
	@cp -Rsf "$$(scripts/fetch.sh source)/drivers/infiniband/sw/siw/." $(@D)
	+@$(MAKE) -sC $(GUEST_KDIR) M=$(@D) CONFIG_RDMA_SIW=m modules

# siw is built from the source of Linux 6.12, and so only for that kernel.
ifeq ($(KERNEL),6.12)
bench bench-clock: $(if $(PEERS),,$(SIW))
$(GUEST_BENCHES): $(if $(findstring siw,$(shell echo '$(PEERS)' | tr A-Z a-z)),$(SIW))
else
bench bench-clock: export PEERS ?= rxe_like,rdma_rxe,udp,udp-gso
endif

bench-profile: export PEERS ?= rxe_like
bench-profile: export ROWS ?= speed
bench: BENCH_MODE = --run $(STAGE)/usr/bin/rxe-like $(if $(ROUNDS),--rounds $(ROUNDS))
bench-profile: BENCH_MODE := --profile
bench-clock: BENCH_MODE := --clock
bench-perftest: BENCH_MODE := --perftest

$(GUEST_BENCHES): bench-workload guest-module
	@$(run_bench) $(BENCH_MODE) --kernel $(KERNEL) $(addprefix --module ,$(filter $(SIW),$^)) \
		--module $(GUEST_BUILD)/rxe_like/rxe_like.ko

bench-host: bench-workload module
	@$(run_bench) --host --module $(MODULE_BUILD)/rxe_like/rxe_like.ko
