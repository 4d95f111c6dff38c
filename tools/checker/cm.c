// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Acknowledging an event frees it. So the program gets a copy in a page of its own, which is made
 * inaccessible then, and any later use faults.
 */
#include <sys/mman.h>

#include "acks.h"
#include "cm.h"
#include "edge.h"
#include "late.h"

#define MAX_EVENTS	256

struct page {
	struct rdma_cm_event event;
	uint8_t private_data[UINT8_MAX];
};

static struct record {
	struct rdma_cm_event *original;		/* NULL once it is acknowledged */
	const struct rdma_cm_id *owner;		/* whose destruction waits for it */
	enum rdma_cm_event_type type;
	struct site *got, *acknowledged;
	pid_t pid;
} records[MAX_EVENTS];

static uint8_t *pages;

static struct page *page_of(const struct record *record)
{
	return (struct page *)(pages + (record - records) * getpagesize());
}

static struct record *record_at(const void *address)
{
	size_t index = ((uintptr_t)address - (uintptr_t)pages) / getpagesize();

	return pages && index < MAX_EVENTS && records[index].got ? &records[index] : NULL;
}

/* The one that was acknowledged longest ago, more or less. NULL if there is none. */
static struct record *take_record(void)
{
	static unsigned int next;
	void *memory = pages ?: mmap(NULL, MAX_EVENTS * getpagesize(), PROT_NONE,
				     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	pages = memory == MAP_FAILED ? NULL : memory;
	for (int tries = 0; pages && tries < MAX_EVENTS; tries++) {
		struct record *record = &records[next++ % MAX_EVENTS];

		if (!record->original)
			return mprotect(page_of(record), getpagesize(), PROT_READ | PROT_WRITE) ?
			       NULL : record;
	}
	return NULL;
}

static void note_bad_news(const struct rdma_cm_event *event, const struct site *site)
{
	static const char *const news[] = {
		[RDMA_CM_EVENT_ADDR_ERROR]	= "ADDR_ERROR: the address cannot be resolved",
		[RDMA_CM_EVENT_ROUTE_ERROR]	= "ROUTE_ERROR: there is no route",
		[RDMA_CM_EVENT_CONNECT_ERROR]	= "CONNECT_ERROR: the QP could not be connected",
		[RDMA_CM_EVENT_UNREACHABLE]	= "UNREACHABLE: the peer has not answered",
		[RDMA_CM_EVENT_REJECTED]	= "REJECTED: the peer refused, left or is absent",
		[RDMA_CM_EVENT_DEVICE_REMOVAL]	= "DEVICE_REMOVAL: the id must be destroyed",
		[RDMA_CM_EVENT_MULTICAST_ERROR]	= "MULTICAST_ERROR: the group cannot be used",
	};

	if (event->event < ARRAY_SIZE(news) && news[event->event])
		report(NOTE(FAILED_REQUEST, NULL, { "got", site }),
		       "The program got RDMA_CM_EVENT_%s. Its status is %d.", news[event->event],
		       event->status);
}

/* Returns what the program is to get. Both kinds of parameters start with the private data. */
struct rdma_cm_event *cm_on_event(struct rdma_cm_event *event, int fd)
{
	const struct rdma_conn_param *param = &event->param.conn;
	struct site *site = site_here();
	struct record *record;
	struct page *page;

	check_lock();
	edge_on_event(fd, EDGE_CM);
	if (event->event == RDMA_CM_EVENT_CONNECT_REQUEST)
		object_create(OBJECT_CM_ID, sizeof(struct object), event->id, NULL, site);
	record = take_record();
	if (record) {
		*record = (struct record){
			event, event->listen_id ?: event->id, event->event, site, NULL, runtime.pid,
		};
		page = page_of(record);
		*page = (struct page){ .event = *event };
		/* A multicast event has the program's own pointer there, with no length. */
		if (param->private_data && param->private_data_len)
			page->event.param.conn.private_data =
				memcpy(page->private_data, param->private_data,
				       param->private_data_len);
		event = &page->event;
	}
	note_bad_news(event, site);
	late_on_cm_event(event, site);
	check_unlock();
	return event;
}

/* Returns the event that librdmacm knows, or NULL if it has been acknowledged before. */
struct rdma_cm_event *cm_on_ack(struct rdma_cm_event *event)
{
	struct site *site = site_here();
	struct record *record;

	check_lock();
	record = record_at(event);
	if (record && record->original) {
		event = record->original;
		record->original = NULL;
		record->acknowledged = site;
		memset(page_of(record), FREED_BYTE, sizeof(struct page));
		mprotect(page_of(record), getpagesize(), PROT_NONE);
	} else if (record) {
		report(FINDING(OVERACKED_EVENT, NULL, { "acknowledged", site },
			       { "first acknowledged", record->acknowledged },
			       { "got", record->got }),
		       "An rdma_cm event is acknowledged, and so freed, a second time.");
		event = NULL;
	}
	check_unlock();
	return event;
}

bool cm_blame_fault(const void *address, const struct site *site)
{
	struct record *record = record_at(address);

	if (!record || record->original)
		return false;
	report(FINDING(USE_AFTER_DESTROY, NULL, { "used", site },
		       { "acknowledged", record->acknowledged }, { "got", record->got }),
	       "The program uses an rdma_cm event, or its private data, after acknowledging it.");
	return !mprotect(page_of(record), getpagesize(), PROT_READ | PROT_WRITE);
}

static struct place *check_kept(const struct record *record, const struct site *site)
{
	struct events events = { "rdma_cm_id", 1, 0, site, { "the event was got", record->got } };

	return acks_check(&events);
}

/* The call will wait until the id's events are acknowledged. It does that for id->event itself. */
struct place *cm_before_drain(const struct rdma_cm_id *id, const struct site *site)
{
	struct place *hang = NULL;

	for (struct record *record = records; !hang && record < (&records)[1]; record++)
		if (record->original && record->owner == id && record->pid == runtime.pid &&
		    id->event != &page_of(record)->event)
			hang = check_kept(record, site);
	return hang;
}

void cm_note_leaks(void)
{
	for (struct record *record = records; record < (&records)[1]; record++)
		if (record->original && record->pid == runtime.pid)
			report(NOTE(UNACKED_EVENT, NULL, { "got", record->got }),
			       "An rdma_cm event was never acknowledged, so its id could not have been destroyed.");
}
