// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Splits the command line into words and options, and checks which options a command takes. */
#include <ctype.h>
#include <err.h>
#include <string.h>

#include "util/args.h"
#include "util/number.h"

static const char *const options[OPT_END] = {
	[OPT_HELP]		= "--help",
	[OPT_JSON]		= "--json",
	[OPT_FOLLOW]		= "--follow",
	[OPT_CHANGES]		= "--changes",
	[OPT_EXECUTED]		= "--executed",
	[OPT_QP]		= "--qp",
	[OPT_CQ]		= "--cq",
	[OPT_PID]		= "--pid",
	[OPT_DIRECTION]		= "--direction",
	[OPT_OPCODE]		= "--opcode",
	[OPT_ADDRESS]		= "--address",
	[OPT_WR_ID]		= "--wr-id",
	[OPT_AFTER]		= "--after",
	[OPT_COUNT]		= "--count",
	[OPT_EVERY]		= "--every",
	[OPT_PROBABILITY]	= "--probability",
	[OPT_SEED]		= "--seed",
	[OPT_DELAY]		= "--delay",
	[OPT_STATUS]		= "--status",
	[OPT_VERB]		= "--verb",
	[OPT_ERRNO]		= "--errno",
	[OPT_SINCE]		= "--since",
	[OPT_INTERVAL]		= "--interval",
	[OPT_NAME]		= "--name",
};

static const struct alias short_options[] = {
	{ "-h", OPT_HELP },
	{ "-j", OPT_JSON },
	{ "-f", OPT_FOLLOW },
	{}
};

static const struct names option_names = { NAMES("option", options), .aliases = short_options };

const struct names flag_names = { "flag", options, sizeof(*options), OPT_QP };

const char *option_name(enum option option)
{
	return options[option];
}

/* @value is what followed an equals sign. Returns the rest of @argv. */
static char **take_option(struct args *args, enum option option, char *value, char **argv)
{
	if (args->value[option])
		errx(EXIT_USAGE, "%s is given twice", options[option]);
	if (option < flag_names.count) {
		if (value)
			errx(EXIT_USAGE, "%s takes no value", options[option]);
		args->value[option] = "";
		return argv;
	}
	if (!value && !*argv)
		errx(EXIT_USAGE, "%s needs a value", options[option]);
	args->value[option] = trim(value ?: *argv++);
	return argv;
}

/* Options may stand anywhere before a "--". The other words move to the front of @argv. */
void args_split(struct args *args, char **argv)
{
	char **words = argv;

	*args = (struct args){ .words = argv };
	while (*argv) {
		char *text = trim(*argv++);
		int option;

		if (!strcmp(text, "--")) {
			while (*argv)
				*words++ = *argv++;
			break;
		}
		/* A negative number counts as a word, so that its refusal gives the valid range. */
		if (text[0] != '-' || isdigit((unsigned char)text[1])) {
			*words++ = text;
			continue;
		}
		*words = strsep(&text, "=");
		option = name_find(&option_names, *words);
		if (option >= 0)
			argv = take_option(args, option, text, argv);
		else if (!args->unknown)
			args->unknown = *words;
	}
	*words = NULL;
}

char *args_word(struct args *args)
{
	return *args->words ? *args->words++ : NULL;
}

void args_end(const struct args *args)
{
	if (*args->words)
		errx(EXIT_USAGE, "unexpected argument '%s'; try --help", *args->words);
}

__attribute__((noreturn))
static void refuse_option(const char *who, const char *text, unsigned int allowed)
{
	errx(EXIT_USAGE, "%s has no option '%s'; choose from:%s", who, text,
	     name_choices(&option_names, allowed));
}

void args_check(const struct args *args, const char *who, unsigned int allowed,
		unsigned int needed)
{
	allowed |= needed | OPT(HELP) | OPT(JSON);
	if (args->unknown)
		refuse_option(who, args->unknown, allowed);
	for (enum option option = 0; option < OPT_END; option++)
		if (args->value[option] && !(allowed & BIT(option)))
			refuse_option(who, options[option], allowed);
	for (enum option option = 0; option < OPT_END; option++)
		if (!args->value[option] && needed & BIT(option))
			errx(EXIT_USAGE, "%s needs %s", who, options[option]);
}

/* Returns 0 if the option is not given. */
uint64_t args_number(const struct args *args, enum option option, uint64_t min, uint64_t max)
{
	const char *text = args->value[option];

	return text ? parse_number(options[option], text, min, max) : 0;
}
