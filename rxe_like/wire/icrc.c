// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <crypto/hash.h>
#include <linux/crc32.h>
#include <linux/ip.h>
#include <linux/ipv6.h>
#include <linux/udp.h>

#include "compat.h"
#include "wire/icrc.h"
#include "wire/opcode.h"

/* The register after the eight 0xff bytes that stand for InfiniBand's local route header. */
#define ICRC_SEED	0xdebb20e3
#define BTH_VARIANT	4	/* the byte with FECN and BECN */
#define MAX_IP_LEN	60
/* Below this, entering and leaving the vector unit costs more than it saves. */
#define SIMD_MIN_LEN	192

static struct crypto_shash *crc32_tfm;

static u32 crc32_bulk(u32 crc, const u8 *data, u32 len)
{
	SHASH_DESC_ON_STACK(desc, crc32_tfm);
	u32 *state = shash_desc_ctx(desc);

	desc->tfm = crc32_tfm;
	*state = crc;
	crypto_shash_update(desc, data, len);
	return *state;
}

static void mask_ip(void *header)
{
	struct ipv6hdr *ip6 = header;
	struct iphdr *ip4 = header;

	if (ip4->version == 4) {
		ip4->tos = 0xff;
		ip4->ttl = 0xff;
		ip4->check = CSUM_MANGLED_0;
	} else {
		*(__be32 *)ip6 |= htonl(0x0fffffff);
		ip6->hop_limit = 0xff;
	}
}

/*
 * @ip_header is followed by the UDP header, @ip_udp_len bytes together. @packet
 * starts with the BTH, and @len ends before the ICRC, which is little-endian.
 */
u32 rl_icrc(const void *ip_header, unsigned int ip_udp_len, const u8 *packet, u32 len)
{
	u8 masked[MAX_IP_LEN + sizeof(struct udphdr) + RL_BTH_LEN] __aligned(8);
	struct udphdr *udp = (struct udphdr *)(masked + ip_udp_len) - 1;
	u32 crc;

	memcpy(masked, ip_header, ip_udp_len);
	memcpy(masked + ip_udp_len, packet, RL_BTH_LEN);
	mask_ip(masked);
	udp->check = CSUM_MANGLED_0;
	masked[ip_udp_len + BTH_VARIANT] = 0xff;
	crc = crc32_le(ICRC_SEED, masked, ip_udp_len + RL_BTH_LEN);

	packet += RL_BTH_LEN;
	len -= RL_BTH_LEN;
	if (RL_CRC32_NEEDS_CRYPTO && len >= SIMD_MIN_LEN)
		return ~crc32_bulk(crc, packet, len);
	return ~crc32_le(crc, packet, len);
}

int rl_icrc_init(void)
{
	if (RL_CRC32_NEEDS_CRYPTO)
		crc32_tfm = crypto_alloc_shash("crc32", 0, 0);
	return PTR_ERR_OR_ZERO(crc32_tfm);
}

void rl_icrc_exit(void)
{
	if (RL_CRC32_NEEDS_CRYPTO)
		crypto_free_shash(crc32_tfm);
}
