# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#
# make fuzz-host [DURATION=SECONDS] [SEED=N]
# make fuzz-guest, make storm [DURATION=SECONDS] [SEED=N] [KERNEL=NAME] [TEST='NAME...']
#
# The seeded tests of "make test", with each fuzzer or storm running for DURATION.

SEED ?= 1

.PHONY: fuzz-host fuzz-guest storm
fuzz-host fuzz-guest: DURATION ?= 1200
fuzz-guest: TEST ?= fuzz_packet fuzz_ring fuzz_command fuzz_netlink
storm: DURATION ?= 60
storm: TEST ?= storm_objects storm_removal bad_link

fuzz-host: setup-build setup-test
	+@$(MAKE) -C tools/testing/host O=$(BUILD)/host DURATION='$(DURATION)' SEED='$(SEED)' fuzz

# Not through run_kselftest.sh, which would cut them short.
fuzz-guest storm: guest-selftests
	@set -e; for test in $(TEST); do \
		$(GUEST) --append slub_debug=FZP --timeout $$((20 * $(DURATION) + 1200)) \
			--env RXE_LIKE_SECONDS='$(DURATION)' --env RXE_LIKE_SEED='$(SEED)' \
			--env VERBOSE=1 $(GUEST_ARGS) -- $(GUEST_BUILD)/kselftest/rxe_like/$${test}_test*; \
	done
