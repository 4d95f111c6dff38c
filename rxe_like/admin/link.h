/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* `rdma link add`, and following the netdev afterwards. */
#ifndef RL_ADMIN_LINK_H
#define RL_ADMIN_LINK_H

struct rl_dev;

void rl_link_remove(struct rl_dev *dev);
int rl_links_init(void);
void rl_links_exit(void);

#endif /* RL_ADMIN_LINK_H */
