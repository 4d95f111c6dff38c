// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The rest of librxe_like_check.so: the calls to librdmacm and libibverbs that no provider sees. */
#include <dlfcn.h>

#include "interceptors.h"

/* The function of @library that ours hides. */
#define NEXT_IN(library, name, version) ({						\
	static typeof(name) *next_;							\
											\
	next_ = next_ ?: find_next(library, #name, version, __builtin_return_address(0));	\
})

#define VERBS(name, version)	NEXT_IN("libibverbs.so.1", name, version)
#define CM(name)		NEXT_IN("librdmacm.so.1", name, NULL)

/* Makes @call, and keeps it from freeing @block. Yields true if it has tried to. */
#define SPARE(block, call) ({			\
	void *outer_ = spared_block;		\
	bool is_spared_;			\
						\
	spared_block = block;			\
	call;					\
	is_spared_ = !spared_block;		\
	spared_block = outer_;			\
	is_spared_;				\
})

/* Calls @name with the arguments that follow, unless the checker refuses their @id. */
#define CM_CALL(name, purpose, length, ...) ({					\
	struct cm_call call_ = { #name, id, purpose, .private_data = length };	\
	bool is_seen_ = HOOKS;							\
	int result_ = -1;							\
										\
	if (!is_seen_ || HOOKS->cm_begin(&call_)) {				\
		result_ = CM(name)(__VA_ARGS__);				\
		if (is_seen_)							\
			HOOKS->cm_end(&call_, result_ ? errno : 0);		\
	}									\
	result_;								\
})

/* Before glibc 2.36, dlsym() gives the oldest version of a function that has several. */
static void *look_up(void *library, const char *name, const char *version)
{
	return version ? dlvsym(library, name, version) : dlsym(library, name);
}

/* RTLD_NEXT does not reach a library that a plug-in has brought along, perhaps under any name. */
static void *find_next(const char *soname, const char *name, const char *version, void *caller)
{
	void *function = look_up(RTLD_NEXT, name, version), *library;
	Dl_info info;

	/* The pointer is kept, so its library must stay even if the program closes that. */
	if (function && dladdr(function, &info) && dlopen(info.dli_fname, RTLD_LAZY | RTLD_NOLOAD))
		return function;
	library = dladdr(caller, &info) ? dlopen(info.dli_fname, RTLD_LAZY | RTLD_NOLOAD) : NULL;
	function = library ? look_up(library, name, version) : NULL;
	if (function && function != dlsym(RTLD_DEFAULT, name))
		return function;
	return look_up(dlopen(soname, RTLD_LAZY), name, version);
}

struct ibv_comp_channel *ibv_create_comp_channel(struct ibv_context *ibctx)
{
	struct ibv_comp_channel *channel = VERBS(ibv_create_comp_channel, NULL)(ibctx);

	if (channel && HOOKS)
		HOOKS->channel_created(channel);
	return channel;
}

int ibv_destroy_comp_channel(struct ibv_comp_channel *channel)
{
	typeof(ibv_destroy_comp_channel) *next = VERBS(ibv_destroy_comp_channel, NULL);
	struct channel_call call = { __func__, channel, .is_cm = false };
	int err;

	if (!HOOKS || !channel)
		return next(channel);
	if (!HOOKS->before_destroy(&call))
		return EINVAL;
	call.is_spared = SPARE(channel, err = next(channel));
	HOOKS->after_destroy(&call, err);
	return err;
}

void rdma_destroy_event_channel(struct rdma_event_channel *channel)
{
	typeof(rdma_destroy_event_channel) *next = CM(rdma_destroy_event_channel);
	struct channel_call call = { __func__, channel, .is_cm = true };

	if (!HOOKS || !channel) {
		next(channel);
	} else if (HOOKS->before_destroy(&call)) {
		call.is_spared = SPARE(channel, next(channel));
		HOOKS->after_destroy(&call, 0);
	}
}

static bool may_wait(const char *function, void *channel, bool is_cm)
{
	return !HOOKS || !channel ||
	       HOOKS->before_wait(&(struct channel_call){ function, channel, is_cm, false });
}

static int end_wait(const char *function, int result)
{
	if (result && errno != EAGAIN && HOOKS)
		HOOKS->failed(function, errno);
	return result;
}

int ibv_get_cq_event(struct ibv_comp_channel *channel, struct ibv_cq **cq, void **context)
{
	if (!may_wait(__func__, channel, false))
		return -1;
	return end_wait(__func__, VERBS(ibv_get_cq_event, "IBVERBS_1.1")(channel, cq, context));
}

/* The first event is what makes librdmacm open the device. */
int rdma_get_cm_event(struct rdma_event_channel *channel, struct rdma_cm_event **event)
{
	int result, fd = channel ? channel->fd : -1;

	if (!may_wait(__func__, channel, true))
		return -1;
	result = end_wait(__func__, CM(rdma_get_cm_event)(channel, event));
	if (!result && HOOKS)
		*event = HOOKS->cm_event(*event, fd);
	return result;
}

/* librdmacm refuses a NULL event. */
int rdma_ack_cm_event(struct rdma_cm_event *event)
{
	return CM(rdma_ack_cm_event)(HOOKS ? HOOKS->cm_ack(event) : event);
}

/* The id is the start of a block, which goes to the checker's quarantine instead of free(). */
int rdma_destroy_id(struct rdma_cm_id *id)
{
	struct cm_call call = { __func__, id, .purpose = CM_DESTROY };
	typeof(rdma_destroy_id) *next = CM(rdma_destroy_id);
	int result;

	if (!HOOKS)
		return next(id);
	if (!HOOKS->cm_begin(&call))
		return -1;
	call.is_spared = SPARE(id, result = next(id));
	HOOKS->cm_end(&call, result ? errno : 0);
	return result;
}

int rdma_migrate_id(struct rdma_cm_id *id, struct rdma_event_channel *channel)
{
	return CM_CALL(rdma_migrate_id, CM_MIGRATE, 0, id, channel);
}

int rdma_set_option(struct rdma_cm_id *id, int level, int name, void *value, size_t size)
{
	return CM_CALL(rdma_set_option, CM_OTHER, 0, id, level, name, value, size);
}

int rdma_bind_addr(struct rdma_cm_id *id, struct sockaddr *address)
{
	return CM_CALL(rdma_bind_addr, CM_OTHER, 0, id, address);
}

int rdma_listen(struct rdma_cm_id *id, int backlog)
{
	return CM_CALL(rdma_listen, CM_LISTEN, 0, id, backlog);
}

int rdma_resolve_addr(struct rdma_cm_id *id, struct sockaddr *from, struct sockaddr *to, int ms)
{
	return CM_CALL(rdma_resolve_addr, CM_OTHER, 0, id, from, to, ms);
}

int rdma_resolve_route(struct rdma_cm_id *id, int ms)
{
	return CM_CALL(rdma_resolve_route, CM_OTHER, 0, id, ms);
}

int rdma_create_qp(struct rdma_cm_id *id, struct ibv_pd *pd, struct ibv_qp_init_attr *attr)
{
	return CM_CALL(rdma_create_qp, CM_OTHER, 0, id, pd, attr);
}

void rdma_destroy_qp(struct rdma_cm_id *id)
{
	struct cm_call call = { __func__, id, .purpose = CM_DESTROY_QP };

	if (!HOOKS || HOOKS->cm_begin(&call))
		CM(rdma_destroy_qp)(id);
}

int rdma_connect(struct rdma_cm_id *id, struct rdma_conn_param *param)
{
	return CM_CALL(rdma_connect, CM_CONNECT, param ? param->private_data_len : 0, id, param);
}

int rdma_accept(struct rdma_cm_id *id, struct rdma_conn_param *param)
{
	return CM_CALL(rdma_accept, CM_ACCEPT, param ? param->private_data_len : 0, id, param);
}

int rdma_reject(struct rdma_cm_id *id, const void *private_data, uint8_t length)
{
	return CM_CALL(rdma_reject, CM_REJECT, length, id, private_data, length);
}

int rdma_disconnect(struct rdma_cm_id *id)
{
	return CM_CALL(rdma_disconnect, CM_OTHER, 0, id);
}

int rdma_join_multicast(struct rdma_cm_id *id, struct sockaddr *group, void *context)
{
	return CM_CALL(rdma_join_multicast, CM_OTHER, 0, id, group, context);
}

int rdma_leave_multicast(struct rdma_cm_id *id, struct sockaddr *group)
{
	return CM_CALL(rdma_leave_multicast, CM_OTHER, 0, id, group);
}
