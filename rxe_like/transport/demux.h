/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The transport's entry points for packets from the network. */
#ifndef RL_TRANSPORT_DEMUX_H
#define RL_TRANSPORT_DEMUX_H

#include "net/rx.h"

extern const struct rl_rx_ops rl_receive_ops;

#endif /* RL_TRANSPORT_DEMUX_H */
