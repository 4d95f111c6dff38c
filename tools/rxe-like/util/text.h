/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The one spelling of names that others choose: those of devices, netdevs and processes. */
#ifndef TEXT_H
#define TEXT_H

char *text_escape(const char *bytes);
char *text_unescape(const char *text);

#endif
