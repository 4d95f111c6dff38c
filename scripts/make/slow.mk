# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#
# The slow selftests need large packages that nothing else does.

test-slow: setup-slow
