/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Working with AddressSanitizer and Valgrind, if the program runs under one. */
#ifndef CHECKER_SANITIZER_H
#define CHECKER_SANITIZER_H

#include <stdbool.h>
#include <stddef.h>

/* @on_report gets the address of each access that AddressSanitizer reports. */
void sanitizer_init(void (*on_report)(const void *address));
bool sanitizer_is_present(void);
/* Has any access to the memory reported. Returns a handle for sanitizer_unpoison(). */
unsigned int sanitizer_poison(const void *start, size_t size);
void sanitizer_unpoison(const void *start, size_t size, unsigned int handle);
/* Has Valgrind report a decision that depends on the memory. */
void sanitizer_undefine(const void *start, size_t size);
void sanitizer_mute(bool mute);

#endif
