// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* libibverbs allocates and frees a channel by itself, so it has no quarantine. */
#include "channel.h"
#include "object.h"

void channel_created(struct ibv_comp_channel *channel)
{
	struct site *site;

	if (!is_our_context(channel->context))
		return;
	site = site_here();
	check_lock();
	object_create(OBJECT_CHANNEL, sizeof(struct object), channel, channel->context, site);
	check_unlock();
}

void channel_destroyed(void *channel, int err)
{
	struct site *site = site_here();
	struct object *object;

	check_lock();
	object = object_find(channel);
	/* Another thread may have got its memory for another object by now. */
	if (object && object->type == OBJECT_CHANNEL) {
		if (err)
			object_end_destroy(object, site, err);
		else
			object_drop_destroyed(object);
	}
	check_unlock();
}
