// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Address handles, and the reasons why an address is refused. */
#include <endian.h>
#include <netinet/in.h>
#include <unistd.h>

#include "ah.h"

#define PORT		1
#define ROCE_PORT	4791
#define IPV4_OFFSET	12	/* in a GID */

#define HALVES(gid) be64toh((gid).global.subnet_prefix), be64toh((gid).global.interface_id)

/* struct rxe_create_ah_resp, which older kernel headers lack. */
struct ah_response {
	uint32_t number;
	uint32_t reserved;
};

static bool is_ipv4(const union ibv_gid *gid)
{
	return IN6_IS_ADDR_V4MAPPED((const struct in6_addr *)gid->raw);
}

/*
 * The core looks for an IPv4 peer on the link even if no route leads there, and then only
 * times out. Connecting a UDP socket looks the route up, and sends nothing.
 */
static int ipv4_route_error(const union ibv_gid *source, const union ibv_gid *peer)
{
	struct sockaddr_in to = { .sin_family = AF_INET, .sin_port = htons(ROCE_PORT) };
	struct sockaddr_in from = { .sin_family = AF_INET };
	int fd = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0), err = 0;

	memcpy(&from.sin_addr, source->raw + IPV4_OFFSET, sizeof(from.sin_addr));
	memcpy(&to.sin_addr, peer->raw + IPV4_OFFSET, sizeof(to.sin_addr));
	/* If the source is another namespace's, our routes say nothing. */
	if (!bind(fd, (void *)&from, sizeof(from)) && connect(fd, (void *)&to, sizeof(to)))
		err = errno;
	close(fd);
	return err;
}

/* Returns a report with reason 0 if the address is not to blame for @err. */
static struct rxe_like_report diagnose(struct ibv_context *ibctx, const struct ibv_ah_attr *attr,
				       int err)
{
	const struct ibv_global_route *grh = &attr->grh;
	struct ibv_gid_entry source;
	int no_source;

	if (!attr->is_global)
		return *REPORT(NOT_GLOBAL);
	if (attr->port_num != PORT)
		return *REPORT(OUT_OF_RANGE, RXE_LIKE_ARG_PORT_NUM, attr->port_num, PORT, PORT);
	no_source = ibv_query_gid_ex(ibctx, PORT, grh->sgid_index, &source, 0);
	if (no_source == ENODATA || no_source == EINVAL)
		return *REPORT(GID_EMPTY, grh->sgid_index);
	/* The core resolves no multicast address, so the driver has explained that failure. */
	if (!no_source && grh->dgid.raw[0] != 0xff && is_ipv4(&source.gid) != is_ipv4(&grh->dgid))
		return *REPORT(GID_FAMILY, HALVES(grh->dgid), HALVES(source.gid), grh->sgid_index);

	/* The rest is known only from the error, which a rule may have chosen. */
	if (has_rules(ibctx, RXE_LIKE_VERB_CREATE_AH) || has_rules(ibctx, RXE_LIKE_VERB_MODIFY_QP))
		return *REPORT(NONE);
	if (err == ETIMEDOUT && !no_source && is_ipv4(&grh->dgid))
		err = ipv4_route_error(&source.gid, &grh->dgid) ?: err;
	if (err == ENETUNREACH || err == EHOSTUNREACH || err == EADDRNOTAVAIL || err == EACCES)
		return *REPORT(PEER_UNROUTABLE, HALVES(grh->dgid), err, grh->sgid_index);
	return err == ETIMEDOUT ? *REPORT(NO_NEIGHBOUR, HALVES(grh->dgid)) : *REPORT(NONE);
}

/* The RDMA core resolves an address, and refuses a bad one before the driver sees it. */
void explain_address(struct ibv_context *ibctx, struct ibv_qp *qp, const struct ibv_ah_attr *attr,
		     int err)
{
	struct rxe_like_report report = diagnose(ibctx, attr, err);

	if (report.reason)
		send_report(ibctx, qp, err, &report);
	errno = err;
}

struct ibv_ah *ah_create(struct ibv_pd *pd, struct ibv_ah_attr *attr)
{
	RESPONSE(create_ah, struct ah_response) resp = {};
	struct ah *ah = calloc(1, sizeof(*ah));
	int err;

	if (!ah)
		return NULL;
	err = cmd.create_ah(pd, &ah->ibah, attr, &resp, sizeof(resp));
	if (err) {
		explain_address(pd->context, NULL, attr, err);
		return discard(ah, err);
	}
	ah->number = resp.driver.number;
	return &ah->ibah;
}

int ah_destroy(struct ibv_ah *ibah)
{
	return free_unless(cmd.destroy_ah(ibah), to_ah(ibah));
}
