# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#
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

test-slow: guest-selftests
	@scripts/run-tests.sh $(GUEST_BUILD) rxe_like/slow $(TEST)
