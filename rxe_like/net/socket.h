/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* UDP port 4791: open once in each namespace and VRF that has a GID. */
#ifndef RL_NET_SOCKET_H
#define RL_NET_SOCKET_H

#include <linux/mutex.h>
#include <net/net_namespace.h>

struct rl_socket;

/* Guards the sockets and the GID table. It nests inside the RTNL. */
extern struct mutex rl_net_mutex;

struct rl_socket *rl_socket_get(struct net *net, int vrf);
void rl_socket_put(struct rl_socket *sock);

#endif /* RL_NET_SOCKET_H */
