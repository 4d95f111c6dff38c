# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#
# make install, make uninstall [KDIR=DIR] [DESTDIR=DIR] [PREFIX=DIR] [LIBDIR=DIR]

MODULE := $(MODULE_BUILD)/rxe_like/rxe_like.ko
MODULE_RELEASE = $$(/sbin/modinfo -F vermagic $(MODULE) | cut -d' ' -f1)
SHARE = $(DESTDIR)$(PREFIX)/share

# What "rxe-like run" needs, installed as it lies here. It builds the module for its guest.
RUNNER := $(addprefix scripts/,rxe-like-run build-module.sh debian-kernel.sh fetch.sh guest.sh \
	lib.sh setup.sh guest/init guest/run.sh kernels/6.1 kernels/6.12 packages/guest) \
	tools/testing/selftests/rxe_like/lib.sh rxe_like

refresh_system = $(if $(DESTDIR),:,/sbin/depmod $(MODULE_RELEASE) && /sbin/ldconfig)

.PHONY: install install-module install-tools install-runner uninstall
install: install-module install-tools install-runner
	$(refresh_system)

install-module: module
	install -Dm644 -t "$(DESTDIR)/lib/modules/$(MODULE_RELEASE)/updates" $(MODULE)

install-tools: tools
	+@$(call each_tool,install DESTDIR='$(DESTDIR)' PREFIX='$(PREFIX)')

install-runner:
	install -d '$(SHARE)/rxe_like' '$(DESTDIR)$(PREFIX)/bin'
	tar -c --mode=go=rX $(RUNNER) | tar -xp --no-same-owner -C '$(SHARE)/rxe_like'
	ln -sf ../share/rxe_like/scripts/rxe-like-run '$(DESTDIR)$(PREFIX)/bin/'
	install -Dm644 -t '$(SHARE)/man/man1' scripts/rxe-like-run.1
	$(foreach f,$(wildcard scripts/modprobe.d/*.conf),install -m644 $f '$(SHARE)/rxe_like')

# Remove what an installation into an empty directory holds.
uninstall:
	rm -rf $(BUILD)/installed
	@$(MAKE) -s install DESTDIR=$(BUILD)/installed
	find $(BUILD)/installed ! -type d -printf '$(DESTDIR)/%P\0' | xargs -0 rm -f
	rm -rf '$(SHARE)/rxe_like'
	$(refresh_system)
