# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#
# make deb: the Debian packages, in $(DEBS). The other targets check each way of shipping.

DEBS := $(BUILD)/deb

.PHONY: deb test-deb test-install test-fresh test-in-tree
deb: setup-build setup-deb
	rm -rf $(DEBS)
	mkdir -p $(DEBS)/source
	tar -c LICENSE Makefile debian docs rxe_like scripts tools | tar -x -C $(DEBS)/source
	cd $(DEBS)/source && env -u MAKEFLAGS -u O DEB_BUILD_OPTIONS=noautodbgsym \
		dpkg-buildpackage --build=binary --no-sign
	rm -rf $(DEBS)/source
	lintian --fail-on error,warning $(DEBS)/*.changes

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
