// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Run one workload between two addresses of this machine, and print its figure. */

#include <arpa/inet.h>
#include <getopt.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "bench.h"

#define TIME_LIMIT_S 600

static const struct workload {
	const char *name;
	double (*run)(const struct job *job);
} workloads[] = {
	{ "round-trip", rc_round_trip },
	{ "write", rc_write },
	{ "read", rc_read },
	{ "fetch-add", rc_fetch_add },
	{ "masked-fetch-add", rc_masked_fetch_add },
	{ "read-beside-bulk", rc_read_beside_bulk },
	{ "turns", rc_turns },
	{ "ud-round-trip", ud_round_trip },
	{ "connection", cm_connection },
	{ "ping-pong", cm_ping_pong },
	{ "qp-cycle", qp_cycle },
	{ "registration", registration },
	{ "disk-read", disk_read },
	{ "idle-wakeups", idle_wakeups_per_second },
	{ "idle-memory", idle_bytes_per_qp },
	{ "udp-round-trip", udp_round_trip },
	{ "udp-stream", udp_stream },
	{ "udp-segmented-stream", udp_segmented_stream },
};

static struct job job = { .size = 64, .depth = 1, .count = 1000, .mtu = 4096, .qps = 1, .mrs = 1 };

static const struct number {
	char letter;
	const char *meaning;
	unsigned long *value, min, max;
} numbers[] = {
	{ 's', "bytes in an operation", &job.size, 8, 1UL << 30 },
	{ 'd', "operations in flight", &job.depth, 1, 1024 },
	{ 'n', "operations to time", &job.count, 1, 1UL << 30 },
	{ 'm', "path MTU", &job.mtu, 256, 4096 },
	{ 'q', "QPs on each side", &job.qps, 1, 16384 },
	{ 'r', "MRs on each side", &job.mrs, 1, 1UL << 19 },
	{ 'x', "1 for XRC in place of RC", &job.xrc, 0, 1 },
	{ 'f', "flows, each on a CPU of its own", &job.flows, 0, 64 },
};

static void usage(void)
{
	fputs("Usage: workload [OPTION...] NAME INITIATOR_IPV4 TARGET_IPV4\n", stderr);
	for (size_t i = 0; i < ARRAY_SIZE(numbers); i++)
		fprintf(stderr, "  -%c N     %s\n", numbers[i].letter, numbers[i].meaning);
	fputs("  -p FILE  write sampled instruction addresses to FILE\nNames:", stderr);
	for (size_t i = 0; i < ARRAY_SIZE(workloads); i++)
		fprintf(stderr, " %s", workloads[i].name);
	fputc('\n', stderr);
	exit(2);
}

static void parse_number(int letter, const char *text)
{
	const struct number *number = numbers;
	char *end;

	while (number->letter != letter)
		if (++number == numbers + ARRAY_SIZE(numbers))
			usage();

	*number->value = strtoul(text, &end, 10);
	if (*end || *number->value < number->min || *number->value > number->max)
		errx(2, "%s: '%s' is not from %lu to %lu", number->meaning, text, number->min,
		     number->max);
}

static void parse_address(struct sockaddr_in *address, const char *text)
{
	address->sin_family = AF_INET;
	if (inet_pton(AF_INET, text, &address->sin_addr) != 1)
		errx(2, "'%s' is not an IPv4 address", text);
}

static const struct workload *find_workload(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(workloads); i++)
		if (!strcmp(workloads[i].name, name))
			return &workloads[i];
	errx(2, "no workload '%s'; try -h", name);
}

static void give_up(int signal)
{
	errx(1, "still not finished after %d seconds", TIME_LIMIT_S);
}

int main(int argc, char **argv)
{
	const struct workload *workload;
	int letter;

	while ((letter = getopt(argc, argv, "s:d:n:m:q:r:x:f:p:h")) != -1) {
		if (letter == 'p')
			job.samples = optarg;
		else
			parse_number(letter, optarg);
	}
	if (argc - optind != 3)
		usage();
	if (job.size % 8 || (job.mtu & (job.mtu - 1)))
		errx(2, "the size must be a multiple of 8, and the MTU a power of two");
	parse_address(&job.address[0], argv[optind + 1]);
	parse_address(&job.address[1], argv[optind + 2]);

	signal(SIGALRM, give_up);
	alarm(TIME_LIMIT_S);
	workload = find_workload(argv[optind]);
	printf("%.1f\n", job.flows ? run_flows(&job, workload->run) : workload->run(&job));
	return 0;
}
