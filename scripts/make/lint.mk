# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#
# make lint [LINT='CHECK...']

# make itself defines LINT, for its built-in rules.
LINT :=

.PHONY: lint
lint: setup-build setup-guest setup-lint
	+@scripts/lint.sh $(BUILD)/lint $(LINT)
