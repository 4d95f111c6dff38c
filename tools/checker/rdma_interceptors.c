// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The rest of librxe_like_check.so: the calls to librdmacm and libibverbs that no provider sees. */
#include <dlfcn.h>

#include "interceptors.h"

/* The function of @library that ours hides. */
#define NEXT_IN(library, name) ({						\
	static typeof(name) *next_;						\
										\
	next_ = next_ ?: find_next(library, #name, __builtin_return_address(0));	\
})

#define VERBS(name)	NEXT_IN("libibverbs.so.1", name)
#define CM(name)	NEXT_IN("librdmacm.so.1", name)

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

/* RTLD_NEXT does not reach a library that a plug-in has brought along, perhaps under any name. */
static void *find_next(const char *soname, const char *name, void *caller)
{
	void *function = dlsym(RTLD_NEXT, name), *library;
	Dl_info info;

	/* The pointer is kept, so its library must stay even if the program closes that. */
	if (function && dladdr(function, &info) && dlopen(info.dli_fname, RTLD_LAZY | RTLD_NOLOAD))
		return function;
	library = dladdr(caller, &info) ? dlopen(info.dli_fname, RTLD_LAZY | RTLD_NOLOAD) : NULL;
	function = library ? dlsym(library, name) : NULL;
	if (function && function != dlsym(RTLD_DEFAULT, name))
		return function;
	return dlsym(dlopen(soname, RTLD_LAZY), name);
}

struct ibv_comp_channel *ibv_create_comp_channel(struct ibv_context *ibctx)
{
	struct ibv_comp_channel *channel = VERBS(ibv_create_comp_channel)(ibctx);

	if (channel && HOOKS)
		HOOKS->channel_created(channel);
	return channel;
}

int ibv_destroy_comp_channel(struct ibv_comp_channel *channel)
{
	int err = VERBS(ibv_destroy_comp_channel)(channel);

	if (HOOKS)
		HOOKS->channel_destroyed(channel, err);
	return err;
}

/* The first event is what makes librdmacm open the device. */
int rdma_get_cm_event(struct rdma_event_channel *channel, struct rdma_cm_event **event)
{
	int err, fd = channel ? channel->fd : -1;

	if (HOOKS)
		HOOKS->cm_sleep();
	err = CM(rdma_get_cm_event)(channel, event);
	if (!err && HOOKS)
		*event = HOOKS->cm_event(*event, fd);
	return err;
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
	spared_block = id;
	result = next(id);
	call.is_spared = !spared_block;
	spared_block = NULL;
	HOOKS->cm_end(&call, result ? errno : 0);
	return result;
}

int rdma_migrate_id(struct rdma_cm_id *id, struct rdma_event_channel *channel)
{
	return CM_CALL(rdma_migrate_id, CM_MIGRATE, 0, id, channel);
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
