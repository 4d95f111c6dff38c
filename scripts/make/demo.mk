# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#
# make demo [KERNEL=NAME]

.PHONY: demo
demo: guest
	@mkdir -p $(BUILD)/demo
	$(CC) -O2 -I$(STAGE)/usr/include examples/masked_atomics.c -o $(BUILD)/demo/masked_atomics \
		-L$(STAGE)/usr/lib -lrxe_like -libverbs
	@echo "Booting a guest with Linux $(KERNEL)..."
	@$(GUEST) --path $(BUILD)/demo -- scripts/guest/demo.sh
