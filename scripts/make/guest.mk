# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#
# make guest [KERNEL=NAME]: build everything, and write $(GUEST), which is scripts/guest.sh with
# that kernel, the module, the library and the command filled in.

GUEST := $(GUEST_BUILD)/guest
STAGE := $(BUILD)/stage

.PHONY: stage guest
stage: setup-build
	+@$(call each_tool,-s install DESTDIR=$(STAGE) PREFIX=/usr)
	@$(MAKE) -s install-runner DESTDIR=$(STAGE) PREFIX=/usr

guest: guest-module stage
	@mkdir -p $(GUEST_BUILD)
	@printf '#!/bin/sh\nexec %s "$$@"\n' "$(CURDIR)/scripts/guest.sh --kernel $(KERNEL) \
		$$(test ! -f rxe_like/Kbuild || echo --module $(GUEST_BUILD)/rxe_like/rxe_like.ko) \
		--share $(CURDIR) --path $(STAGE)/usr/bin \
		--env LD_LIBRARY_PATH=$(STAGE)/usr/lib" >$(GUEST).new
	@chmod +x $(GUEST).new && mv $(GUEST).new $(GUEST)
