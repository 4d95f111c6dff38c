// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * To the kernel a name is any bytes, but it must not break JSON or steer a terminal.
 * Printable UTF-8 stays as it is. Every other byte, and the backslash, becomes \xNN,
 * so that the name can be turned back. Both functions return a string from the heap.
 */
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

#include "util/text.h"
#include "util/util.h"

#define ESCAPE_LENGTH 4

char *text_escape(const char *bytes)
{
	char *text = format("%*s", (int)strlen(bytes) * ESCAPE_LENGTH, ""), *end = text;

	while (*bytes) {
		wchar_t c;
		int length = mbtowc(&c, bytes, MB_CUR_MAX);

		if (length > 0 && wcwidth(c) > 0 && c != '\\') {
			end = mempcpy(end, bytes, length);
			bytes += length;
		} else {
			end += sprintf(end, "\\x%02x", (unsigned char)*bytes++);
		}
	}
	*end = '\0';
	return text;
}

static bool is_escape(const char *text)
{
	return text[0] == '\\' && text[1] == 'x' && isxdigit((unsigned char)text[2]) &&
	       isxdigit((unsigned char)text[3]);
}

char *text_unescape(const char *text)
{
	char *bytes = format("%s", text), *end = bytes;

	while (*text) {
		if (is_escape(text)) {
			*end++ = strtoul((char[]){ text[2], text[3], '\0' }, NULL, 16);
			text += ESCAPE_LENGTH;
		} else {
			*end++ = *text++;
		}
	}
	*end = '\0';
	return bytes;
}
