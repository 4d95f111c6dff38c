// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Finds the device that the user means, and fetches the module's description of it. */
#include <err.h>
#include <string.h>

#include "netlink/device.h"
#include "netlink/family.h"
#include "util/text.h"

struct json_object *device_list(void)
{
	return request_dump(RXE_LIKE_CMD_DEV_GET, NULL);
}

/* Returns the device that serves a netdev of this network namespace, or NULL. */
struct json_object *device_on(unsigned int ifindex)
{
	struct request request;
	struct nlmsghdr *message = request_start(&request, RXE_LIKE_CMD_DEV_GET);

	if (!ifindex || !module_present())
		return NULL;
	attr_put(message, RXE_LIKE_A_IFINDEX, ifindex);
	return json_object_array_get_idx(request_send(message, NULL), 0);
}

/* Is the device's netdev in this network namespace? */
bool device_is_local(struct json_object *device)
{
	return !get_text(device, "netns");
}

enum match {
	MATCH_NONE,
	MATCH_LOOSE,
	MATCH_CLOSE,
	MATCH_EXACT,
};

/* A name can be typed as it is printed or as its raw bytes. No name matches every device. */
static enum match match_of(struct json_object *device, const char *name)
{
	char *bytes = text_unescape(get_text(device, "device"));

	if (!name)
		return device_is_local(device) ? MATCH_CLOSE : MATCH_LOOSE;
	if (!strcmp(text_unescape(name), bytes))
		return MATCH_EXACT;
	if (!strcmp(name, bytes))
		return MATCH_CLOSE;
	return strcasecmp(name, trim(bytes)) ? MATCH_NONE : MATCH_LOOSE;
}

/*
 * Returns the one device that matches @name best, or exits. Letter case matters only where
 * it tells two devices apart. NULL means the only device, or the only one in this namespace.
 */
struct json_object *device_find(const char *name)
{
	struct json_object *device, *found = NULL;
	enum match best = MATCH_NONE;
	const char *choices = "";

	for_each_item(device, device_list()) {
		enum match match = match_of(device, name);

		if (match >= best) {
			found = match > best ? device : NULL;
			best = match;
		}
		choices = format("%s %s", choices, get_text(device, "device"));
	}
	if (found)
		return found;
	if (!*choices)
		errx(EXIT_NOT_FOUND, "there is no rxe_like device; try 'rxe-like up'");
	if (!name)
		errx(EXIT_USAGE, "missing device; choose from:%s", choices);
	errx(EXIT_NOT_FOUND, "unknown device '%s'; choose from:%s", name, choices);
}

/* Like device_find(), but returns the name in the spelling that is printed. */
const char *device_name(const char *name)
{
	return get_text(device_find(name), "device");
}

/* Returns an array of the device with exactly this name, or of all, each with its "qps". */
struct json_object *device_survey(const char *name)
{
	struct json_object *devices = request_dump(RXE_LIKE_CMD_DEV_GET, name);
	struct json_object *device;

	for_each_item(device, devices) {
		const char *own = get_text(device, "device");

		json_object_object_del(device, "instance");
		json_object_object_add(device, "qps", request_dump(RXE_LIKE_CMD_QP_GET, own));
	}
	return devices;
}
