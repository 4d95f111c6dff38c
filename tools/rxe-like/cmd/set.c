// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* rxe-like set: shows and changes a device's settings and limits. */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>

#include "cmd/command.h"
#include "cmd/profile.h"
#include "netlink/device.h"
#include "netlink/family.h"
#include "util/number.h"
#include "util/print.h"
#include "util/vocabulary.h"

/* The limits are settings too, and have the numbers before these. */
enum {
	SETTING_PROFILE = RXE_LIKE_LIMIT_END,
	SETTING_LOOPBACK,
	SETTING_BATCH,
	SETTING_SHORTCUT,
	SETTING_END
};

#define LIMIT_SETTING(id, name, value) \
	[RXE_LIKE_LIMIT_##id] = { name, .max = value },

static const struct setting {
	const char *name;
	const struct names *choices;
	uint32_t max;
} settings[SETTING_END] = {
	[SETTING_PROFILE]	= { "profile", &profile_names },
	[SETTING_LOOPBACK]	= { "loopback", &loopback_names },
	[SETTING_BATCH]		= { "batch", &batch_names },
	[SETTING_SHORTCUT]	= { "shortcut", &shortcut_names },
	RXE_LIKE_LIMITS(LIMIT_SETTING)
};

const struct names setting_names = { NAMES("setting", settings) };

struct change {
	bool given;
	uint32_t value;
};

static void parse_change(struct args *args, struct change *changes)
{
	unsigned int index = name_parse(&setting_names, args_word(args));
	const struct setting *setting = &settings[index];
	const char *text = args_word(args);

	if (changes[index].given)
		errx(EXIT_USAGE, "%s is given twice", setting->name);
	changes[index].given = true;
	if (setting->choices)
		changes[index].value = name_parse(setting->choices, text);
	else
		changes[index].value = parse_number(setting->name, text ?: "", 0, setting->max);
}

/* A limit that the user gave wins over the profile's. */
static void put_profile(struct nlmsghdr *message, struct change *changes)
{
	unsigned int profile = changes[SETTING_PROFILE].value;
	const struct figure *figures = profile_figures(profile);

	mnl_attr_put_strz(message, RXE_LIKE_A_PROFILE, name_of(&profile_names, profile));
	for (unsigned int limit = 0; limit < RXE_LIKE_LIMIT_END; limit++)
		if (figures[limit].basis && !changes[limit].given)
			changes[limit] = (struct change){ true, figures[limit].value };
}

static void put_limits(struct nlmsghdr *message, const struct change *changes)
{
	struct nlattr *nest = mnl_attr_nest_start(message, RXE_LIKE_A_LIMITS);

	for (unsigned int limit = 0; limit < RXE_LIKE_LIMIT_END; limit++)
		if (changes[limit].given)
			mnl_attr_put_u32(message, limit, changes[limit].value);
	mnl_attr_nest_end(message, nest);
}

static void change_settings(struct args *args, const char *device)
{
	struct request request;
	struct nlmsghdr *message = request_start(&request, RXE_LIKE_CMD_DEV_SET);
	struct change changes[SETTING_END] = {};

	while (*args->words)
		parse_change(args, changes);
	if (changes[SETTING_LOOPBACK].given)
		attr_put(message, RXE_LIKE_A_LOOPBACK_WIRE, changes[SETTING_LOOPBACK].value);
	if (changes[SETTING_BATCH].given)
		attr_put(message, RXE_LIKE_A_BATCH, changes[SETTING_BATCH].value);
	if (changes[SETTING_SHORTCUT].given)
		attr_put(message, RXE_LIKE_A_SHORTCUT, changes[SETTING_SHORTCUT].value);
	if (changes[SETTING_PROFILE].given)
		put_profile(message, changes);
	put_limits(message, changes);
	request_send(message, device_name(device));
}

static void print_settings(struct json_object *values)
{
	json_object_object_foreach(values, key, value)
		printf("%-15s %s\n", key, json_object_get_string(value));
}

static void show_settings(struct json_object *device)
{
	struct json_object *values = json_object_object_get(device, "limits");

	for (unsigned int i = SETTING_PROFILE; i < SETTING_END; i++)
		put_text(values, settings[i].name, get_text(device, settings[i].name));
	print_one(values, print_settings);
}

static int set(struct args *args)
{
	const char *device = args_word(args);

	if (*args->words)
		change_settings(args, device);
	else
		show_settings(device_find(device));
	return EXIT_SUCCESS;
}

const struct command set_command = {
	.summary = "show or change a device's settings and limits",
	.help =
	"Usage: rxe-like set DEVICE [SETTING VALUE]...\n"
	"\n"
	"Changes the settings given. If one is refused, none changes. With no settings,\n"
	"shows them all.\n"
	"\n"
	"  profile connectx|e810|none   report and enforce a real NIC's limits\n"
	"  LIMIT NUMBER                 lower one limit, for objects created from now on\n"
	"  loopback internal|wire       whether traffic within the device crosses the netdev\n"
	"  batch on|off                 whether packets cross the network stack in batches\n"
	"  shortcut on|off              whether packets may go round a veth that nobody looks at\n"
	"\n"
	"Examples:\n"
	"  rxe-like set rl0 profile e810\n"
	"  rxe-like set rl0 max_qp_wr 128 max_inline_data 0\n"
	"  rxe-like set rl0 loopback wire\n",
	.run = set,
};
