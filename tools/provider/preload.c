// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * librxe_like_preload.so only depends on the library. Loading that registers
 * the provider, even where libibverbs is not configured to look for it.
 */
