// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Registration with libibverbs.
 *
 * Its private interface has a version number, but some layouts grow between
 * releases that share one. The provider therefore measures those, on a context
 * that belongs to no device. If the version is unknown, or any measurement is not
 * as expected, it claims no device, and programs get the stock provider.
 *
 * Every verbs program on the machine loads this library, also one that uses a NIC.
 * Until there is an rxe_like device, it only registers, as any provider does.
 */
#include <dlfcn.h>
#include <glob.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>

#include "private.h"
#include "util.h"

/* The versions that the provider has been run on. Each is named for its first release. */
static const int known_versions[] = { 34, 57, 59, 64, 65 };

#define MAX_OPS_BITS	8
#define MAX_OPS		(1 << MAX_OPS_BITS)
#define MAX_CONTEXT	4096
#define QP_IS_EXTENDED	(1 << 1)
#define MATCH_DRIVER_ID	3

struct list_node {
	struct list_node *next, *prev;
};

struct match {
	void *driver_data;
	uint64_t driver_id;
	uint16_t pci_ids[2];
	uint8_t kind;
};

/* The start of what libibverbs knows of a device that it has found. */
struct found_device {
	struct list_node link;
	void *provider_data;
	const struct match *match;
	unsigned int flags;
	char uverbs_name[IBV_SYSFS_NAME_MAX];
	uint64_t cdev;
	char name[IBV_SYSFS_NAME_MAX];
	char path[IBV_SYSFS_PATH_MAX];
};

struct device {
	struct ibv_device device;
	const struct driver *driver;
	int refcount;
	struct list_node link;
	struct found_device *found;
	uint64_t core_support;
};

struct driver {
	const char *name;
	uint32_t min_abi, max_abi;
	const struct match *matches;
	const void *static_providers;
	bool (*match_device)(struct found_device *found);
	void *(*alloc_context)(struct ibv_device *device, int cmd_fd, void *private_data);
	void *(*import_context)(struct ibv_device *device, int cmd_fd);
	void *(*alloc_device)(struct found_device *found);
	void (*free_device)(void *device);
};

struct registration {
	struct list_node link;
	const struct driver *driver;
};

struct commands cmd;

static struct {
	void *handle;
	void (*register_driver)(const struct driver *driver);
	void *(*alloc_context)(struct ibv_device *device, int cmd_fd, size_t size, void *offset,
			       uint32_t driver_id);
	void (*set_ops)(void *verbs_context, void *const *table);
	void (*uninit_context)(void *verbs_context);
	size_t context_prefix;		/* of struct verbs_context, before the ibv_context */
	size_t qp_ex_size;
	bool registered;
	bool understood;
} lib;

/*
 * The table of operations is sorted by name, so a new verb moves the others.
 * Most entries are copied to a public field, which shows their place. The rest
 * are found by calling them.
 */
struct op {
	size_t ours;			/* the offset in struct provider_ops */
	size_t copied_to;		/* the offset in struct verbs_context, or 0 */
	const char *caller;		/* the public function that calls it */
	const char *since;		/* a function that came with it, if some versions lack it */
	bool takes_object;		/* it takes a PD, region or device memory, not a context */
	unsigned int place;
};

#define OURS(name)		.ours = offsetof(struct provider_ops, name)
#define AT(field)		offsetof(struct verbs_context, field)
#define EXTENDED(name)		{ OURS(name), .copied_to = AT(name) }
#define INLINE(name)		{ OURS(name), .copied_to = AT(context.ops.name) }
#define COMPAT(name)		{ OURS(name), .copied_to = AT(context.ops._compat_##name) }
#define CALLED(name, by)	{ OURS(name), .caller = "ibv_" #by }
#define CALLED_ON_OBJECT(name)	{ OURS(name), .caller = "ibv_" #name, .takes_object = true }
/* Neither copied nor callable: it lies between the rows before and after it. */
#define BETWEEN(name)		{ OURS(name) }
#define BETWEEN_IF_ANY(name)	{ OURS(name), .since = "ibv_" #name }
#define LANDMARK(field)		{ .ours = SIZE_MAX, .copied_to = AT(field) }

/* In the table's order. */
static struct op ops[] = {
	EXTENDED(advise_mr), EXTENDED(alloc_dm), INLINE(alloc_mw), EXTENDED(alloc_null_mr),
	EXTENDED(alloc_parent_domain), COMPAT(alloc_pd), EXTENDED(alloc_td), COMPAT(async_event),
	COMPAT(attach_mcast), INLINE(bind_mw), EXTENDED(close_xrcd), COMPAT(cq_event),
	COMPAT(create_ah), COMPAT(create_cq),
	BETWEEN(create_cq_ex), LANDMARK(ibv_create_flow), COMPAT(create_qp), EXTENDED(create_qp_ex),
	COMPAT(create_srq), EXTENDED(create_srq_ex), INLINE(dealloc_mw), COMPAT(dealloc_pd),
	EXTENDED(dealloc_td), COMPAT(dereg_mr), COMPAT(destroy_ah), COMPAT(destroy_cq),
	COMPAT(destroy_qp), COMPAT(destroy_srq), COMPAT(detach_mcast),
	CALLED(free_context, close_device), EXTENDED(free_dm), EXTENDED(get_srq_num),
	CALLED(import_dm, import_dm), CALLED_ON_OBJECT(import_mr), CALLED(import_pd, import_pd),
	EXTENDED(modify_cq), COMPAT(modify_qp), EXTENDED(modify_qp_rate_limit), COMPAT(modify_srq),
	EXTENDED(open_qp), EXTENDED(open_xrcd), INLINE(poll_cq), INLINE(post_recv),
	INLINE(post_send), INLINE(post_srq_recv), EXTENDED(query_device_ex),
	CALLED(query_port, query_port), COMPAT(query_qp), BETWEEN(query_qp_data_in_order),
	EXTENDED(query_rt_values), COMPAT(query_srq), EXTENDED(reg_dm_mr), BETWEEN(reg_dmabuf_mr),
	COMPAT(reg_mr), BETWEEN_IF_ANY(reg_mr_ex), INLINE(req_notify_cq), COMPAT(rereg_mr),
	COMPAT(resize_cq), CALLED_ON_OBJECT(unimport_dm), CALLED_ON_OBJECT(unimport_mr),
	CALLED_ON_OBJECT(unimport_pd),
};

static void *verbs_context_of(struct ibv_context *ibctx)
{
	return (char *)ibctx - lib.context_prefix;
}

static bool probe_hit;

static void *hit(void)
{
	probe_hit = true;
	return NULL;
}

static void *miss(void)
{
	return NULL;
}

/* Each round fills half of the table with hit(), and so learns one bit of the place. */
static unsigned int place_by_calling(struct ibv_context *ibctx, const struct op *op)
{
	/* None takes more arguments than these, and each such object starts with its context. */
	void (*call)(void *object, uint32_t number, void *result) = dlsym(lib.handle, op->caller);
	struct ibv_port_attr result;
	unsigned int place = 0;
	void *table[MAX_OPS];

	for (unsigned int bit = 1; call && bit < MAX_OPS; bit <<= 1) {
		for (unsigned int i = 0; i < MAX_OPS; i++)
			table[i] = i & bit ? hit : miss;
		lib.set_ops(verbs_context_of(ibctx), table);
		probe_hit = false;
		call(op->takes_object ? (void *)&ibctx : ibctx, 1, &result);
		place |= probe_hit ? bit : 0;
	}
	return place;
}

static bool measure_ops(struct ibv_context *ibctx)
{
	char *fields = (char *)ibctx - AT(context);
	struct op *op, *end = ops + ARRAY_SIZE(ops);
	void *table[MAX_OPS];

	/* An empty entry would be ignored, so these count from 1. */
	for (uintptr_t i = 0; i < MAX_OPS; i++)
		table[i] = (void *)(i + 1);
	lib.set_ops(verbs_context_of(ibctx), table);
	for (op = ops; op < end; op++)
		if (op->copied_to)
			op->place = *(uintptr_t *)(fields + op->copied_to) - 1;

	for (op = ops; op < end; op++) {
		if (op->since && !dlsym(lib.handle, op->since)) {
			*op = (struct op){ .ours = SIZE_MAX, .place = op[-1].place };
			continue;
		}
		if (op->caller) {
			op->place = place_by_calling(ibctx, op);
		} else if (!op->copied_to) {
			op->place = op[-1].place + 1;
			if (op[1].place != op->place + 1)
				return false;
		}
		if (op->place >= MAX_OPS || (op > ops && op->place <= op[-1].place))
			return false;
	}
	return true;
}

/* struct verbs_context grows at its start, and ends with its size and the ibv_context. */
static bool measure_context(void)
{
	struct device nobody = { .refcount = 1 };
	size_t *words = lib.alloc_context(&nobody.device, -1, MAX_CONTEXT, NULL, RDMA_DRIVER_RXE);
	bool known = false;

	if (!words)
		return false;
	for (size_t i = 1; !lib.context_prefix && i < MAX_CONTEXT / 2 / sizeof(*words); i++) {
		struct ibv_context *ibctx = (void *)&words[i];

		if (ibctx->device != &nobody.device)
			continue;
		lib.context_prefix = i * sizeof(*words);
		known = words[i - 1] == lib.context_prefix + sizeof(*ibctx) &&
			lib.context_prefix >= AT(context) - AT(advise_mr) &&
			nobody.refcount == 2 && measure_ops(ibctx);
	}
	lib.uninit_context(words);
	free(words);
	return known;
}

static size_t late_builder_offset(enum late_builder which)
{
	return offsetof(struct ibv_qp_ex, wr_abort) + (1 + which) * sizeof(void *);
}

/* struct ibv_qp_ex grows at its end, where ibv_qp_to_qp_ex() looks for a flag. */
static bool measure_qp(void)
{
	void *(*to_qp_ex)(struct ibv_qp *qp) = dlsym(lib.handle, "ibv_qp_to_qp_ex");
	union private_qp qp = {};

	for (lib.qp_ex_size = late_builder_offset(0);
	     lib.qp_ex_size + 2 * sizeof(void *) <= sizeof(qp); lib.qp_ex_size += sizeof(void *)) {
		private_mark_extended(&qp);
		if (to_qp_ex(&qp.qp))
			return true;
	}
	return false;
}

static bool find_symbols(int version)
{
	char tag[32], name[32];
	bool found = true;

	snprintf(tag, sizeof(tag), "IBVERBS_PRIVATE_%d", version);
	snprintf(name, sizeof(name), "verbs_register_driver_%d", version);
#define FIND(pointer, symbol)	found = found && ((pointer) = dlvsym(lib.handle, symbol, tag));
#define FIND_COMMAND(name, ...)	FIND(cmd.name, "ibv_cmd_" #name)
	FIND(lib.register_driver, name)
	FIND(lib.alloc_context, "_verbs_init_and_alloc_context")
	FIND(lib.set_ops, "verbs_set_ops")
	FIND(lib.uninit_context, "verbs_uninit_context")
	COMMANDS(FIND_COMMAND)
	return found;
}

static bool knows_version(void)
{
	lib.handle = dlopen("libibverbs.so.1", RTLD_LAZY | RTLD_NOLOAD);
	for (size_t i = 0; lib.handle && i < ARRAY_SIZE(known_versions); i++)
		if (find_symbols(known_versions[i]))
			return true;
	return false;
}

static void measure(void)
{
	lib.understood = lib.registered && measure_context() && measure_qp();
}

bool private_is_understood(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, measure);
	return lib.understood;
}

static bool match_device(struct found_device *found)
{
	return provider_claims(found->path) && private_is_understood();
}

static void *alloc_device(struct found_device *found)
{
	return calloc(1, sizeof(struct device));
}

static void *alloc_context(struct ibv_device *device, int cmd_fd, void *private_data)
{
	struct ibv_context *ibctx = provider_open(device, cmd_fd, false);

	return ibctx ? verbs_context_of(ibctx) : NULL;
}

static void *import_context(struct ibv_device *device, int cmd_fd)
{
	struct ibv_context *ibctx = provider_open(device, cmd_fd, true);

	return ibctx ? verbs_context_of(ibctx) : NULL;
}

static const struct match matches[] = {
	{ .driver_id = RDMA_DRIVER_RXE, .kind = MATCH_DRIVER_ID },
	{}
};

static const struct driver driver = {
	.name = "rxe_like",
	.max_abi = UINT32_MAX,
	.matches = matches,
	.match_device = match_device,
	.alloc_context = alloc_context,
	.import_context = import_context,
	.alloc_device = alloc_device,
	.free_device = free,
};

/* @word has changed during our registration. If it is the list's tail pointer, go first. */
static void move_to_front(void **word)
{
	struct list_node *head = container_of((void *)word, struct list_node, prev);
	struct registration *ours = *word;
	struct list_node *node = &ours->link;

	if (!ours || node->next != head || ours->driver != &driver)
		return;
	head->prev = node->prev;
	head->prev->next = head;
	*node = (struct list_node){ .next = head->next, .prev = head };
	head->next->prev = node;
	head->next = node;
}

/*
 * The first provider that matches a device gets it, and the stock one matches
 * ours too. Which is loaded first depends on the order of a directory, and
 * libibverbs can only append to its list. So we find the list's head, as the
 * word of libibverbs' data that registering changes.
 */
static int register_first(struct dl_phdr_info *object, size_t size, void *libibverbs)
{
	__auto_type segment = object->dlpi_phdr + object->dlpi_phnum;
	void **data, **before;
	size_t words;

	if (object->dlpi_addr != ((struct link_map *)libibverbs)->l_addr)
		return 0;
	do {
		if (segment-- == object->dlpi_phdr)
			return 0;
	} while (segment->p_type != PT_LOAD || !(segment->p_flags & PF_W));
	data = (void **)((object->dlpi_addr + segment->p_vaddr) & -sizeof(*data));
	words = segment->p_filesz / sizeof(*data) + 1;
	before = malloc(words * sizeof(*data));
	if (!before)
		return 0;

	memcpy(before, data, words * sizeof(*data));
	lib.register_driver(&driver);
	for (size_t i = 0; i < words; i++)
		if (data[i] != before[i])
			move_to_front(&data[i]);
	free(before);
	return 1;
}

/* Only rxe_like's devices have this file. */
static bool a_device_exists(void)
{
	glob_t found;
	int err = glob("/sys/class/infiniband/*/provider_abi", GLOB_NOSORT, NULL, &found);

	globfree(&found);
	return !err;
}

static __attribute__((constructor)) void register_provider(void)
{
	int saved_errno = errno;
	struct link_map *map;

	lib.registered = knows_version();
	if (lib.registered && (!a_device_exists() || dlinfo(lib.handle, RTLD_DI_LINKMAP, &map) ||
			       !dl_iterate_phdr(register_first, map)))
		lib.register_driver(&driver);
	errno = saved_errno;
}

bool private_owns(struct ibv_device *device)
{
	return container_of(device, struct device, device)->driver == &driver;
}

/* Returns @size zeroed bytes that start with the context. It owns @cmd_fd, even on failure. */
struct ibv_context *private_alloc_context(struct ibv_device *device, int cmd_fd, size_t size)
{
	char *start = lib.alloc_context(device, cmd_fd, lib.context_prefix + size, NULL,
					RDMA_DRIVER_RXE);

	return start ? (void *)(start + lib.context_prefix) : NULL;
}

void private_free_context(struct ibv_context *ibctx)
{
	lib.uninit_context(verbs_context_of(ibctx));
	free(verbs_context_of(ibctx));
}

/* A null member leaves that verb as it is. */
void private_set_ops(struct ibv_context *ibctx, const struct provider_ops *ours)
{
	void *table[MAX_OPS] = {};

	for (size_t i = 0; i < ARRAY_SIZE(ops); i++)
		if (ops[i].ours != SIZE_MAX)
			memcpy(&table[ops[i].place], (char *)ours + ops[i].ours, sizeof(*table));
	lib.set_ops(verbs_context_of(ibctx), table);
}

void private_set_core_support(struct ibv_device *device, uint64_t flags)
{
	container_of(device, struct device, device)->core_support = flags;
}

bool private_has_builder(enum late_builder which)
{
	return late_builder_offset(which) < lib.qp_ex_size;
}

void private_set_builder(union private_qp *qp, enum late_builder which, void *builder)
{
	if (private_has_builder(which))
		memcpy(qp->room + late_builder_offset(which), &builder, sizeof(builder));
}

/* Makes ibv_qp_to_qp_ex() accept the QP. */
void private_mark_extended(union private_qp *qp)
{
	*(uint32_t *)(qp->room + lib.qp_ex_size) |= QP_IS_EXTENDED;
}
