# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#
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
