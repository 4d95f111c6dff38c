# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#
# make test-sid [TEST=...]     the selftests on Debian's newest kernel, compiler and rdma-core
# make test-arm64 [TEST=...]   the main selftests, cross-compiled, in an arm64 guest
# make test-builds             the module with clang, and for a kernel with few options

ARM64_TESTS := stock_tools kernel_verbs cq masked_atomic memory odp:odp protocol_responder qp rc ring \
	unreliable

.PHONY: test-sid test-arm64 test-builds
test-sid:
	+@O=build/sid scripts/sid.sh make test KERNEL=sid

test-arm64: setup-arm64
	+@kernel=$$(scripts/fetch.sh kernel arm64) && \
	O=$(BUILD)/arm64 $(MAKE) test KERNEL=arm64 \
		CC="aarch64-linux-gnu-gcc --sysroot=$$kernel/root" TEST='$(or $(TEST),$(ARM64_TESTS))'

test-builds: setup-kernel setup-clang
	+@scripts/test-builds.sh $(BUILD)
