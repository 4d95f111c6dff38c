// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* rxe-like top: shows rates, computed from the totals of two successive samples. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "cmd/command.h"
#include "netlink/device.h"
#include "util/number.h"
#include "util/print.h"

#define CLEAR_SCREEN	"\033[H\033[J"
#define QPS_SHOWN	16
#define ROW		"%-16s %-15s %10s %10s %10s %10s %10s\n"

static const struct {
	const char *total;
	const char *rate;
} columns[] = {
	{ "tx_packets", "tx_packets_per_s" },
	{ "tx_bytes", "tx_bytes_per_s" },
	{ "rx_packets", "rx_packets_per_s" },
	{ "rx_bytes", "rx_bytes_per_s" },
	{ "failures", "failures_per_s" },
};

struct sample {
	struct json_object *devices;
	double time;
};

static struct sample take_sample(const char *name)
{
	struct json_object *devices = device_survey(name);
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (struct sample){ devices, now.tv_sec + (double)now.tv_nsec / NSEC_PER_SEC };
}

static struct json_object *index_by(struct json_object *array, const char *key)
{
	struct json_object *index = json_object_new_object();
	struct json_object *item;

	for_each_item(item, array)
		json_object_object_add(index, get_text(item, key), json_object_get(item));
	return index;
}

/* @before is NULL for a new device or QP. If a total fell, a new one has taken the old name. */
static void put_rates(struct json_object *now, struct json_object *before, double seconds)
{
	for (size_t i = 0; i < ARRAY_SIZE(columns); i++) {
		uint64_t total = get_number(now, columns[i].total);
		uint64_t old = get_number(before, columns[i].total);

		if (json_object_object_get(now, columns[i].total))
			put_number(now, columns[i].rate,
				   (total >= old ? total - old : total) / seconds + 0.5);
	}
}

static uint64_t traffic(const void *slot)
{
	struct json_object *qp = *(struct json_object *const *)slot;

	return get_number(qp, "tx_bytes_per_s") + get_number(qp, "rx_bytes_per_s");
}

static int busiest_first(const void *a, const void *b)
{
	return (traffic(a) < traffic(b)) - (traffic(a) > traffic(b));
}

static void rate_device(struct json_object *device, struct json_object *before, double seconds)
{
	struct json_object *old_qps = index_by(json_object_object_get(before, "qps"), "qp");
	struct json_object *qps = json_object_object_get(device, "qps");
	struct json_object *qp;

	json_object_object_del(device, "limits");
	put_rates(device, before, seconds);
	for_each_item(qp, qps)
		put_rates(qp, json_object_object_get(old_qps, get_text(qp, "qp")), seconds);
	json_object_array_sort(qps, busiest_first);
	json_object_put(old_qps);
}

static void rate_sample(const struct sample *now, const struct sample *before)
{
	struct json_object *old = index_by(before->devices, "device");
	struct json_object *device;

	for_each_item(device, now->devices)
		rate_device(device, json_object_object_get(old, get_text(device, "device")),
			    now->time - before->time);
	json_object_put(old);
}

static void print_row(const char *name, const char *user, struct json_object *row)
{
	char cell[ARRAY_SIZE(columns)][16] = {};

	for (size_t i = 0; i < ARRAY_SIZE(columns); i++) {
		double rate = get_number(row, columns[i].rate);
		const char *prefix = " kMGTPE";

		for (; rate >= 1000; rate /= 1000)
			prefix++;
		if (json_object_object_get(row, columns[i].rate))
			snprintf(cell[i], sizeof(cell[i]), "%.*f%.*s", *prefix != ' ', rate,
				 *prefix != ' ', prefix);
	}
	printf(ROW, name, user, cell[0], cell[1], cell[2], cell[3], cell[4]);
}

static void print_device(struct json_object *device)
{
	struct json_object *qps = json_object_object_get(device, "qps");
	size_t count = json_object_array_length(qps);

	print_row(get_text(device, "device"), get_text(device, "netdev") ?: "", device);
	for (size_t i = 0; i < count && i < QPS_SHOWN; i++) {
		struct json_object *qp = json_object_array_get_idx(qps, i);
		char *name = format("  %s %s %s", get_text(qp, "qp"), get_text(qp, "type"),
				    get_text(qp, "state"));

		print_row(name, get_text(qp, "comm") ?: "[kernel]", qp);
		free(name);
	}
	if (count > QPS_SHOWN)
		printf("  and %zu quieter QPs\n", count - QPS_SHOWN);
}

static void print_screen(struct json_object *devices)
{
	struct json_object *device;

	if (isatty(STDOUT_FILENO))
		fputs(CLEAR_SCREEN, stdout);
	printf(ROW, "DEVICE/QP", "NETDEV/PROGRAM", "TX PKT/s", "TX B/s", "RX PKT/s", "RX B/s",
	       "FAILURES/s");
	for_each_item(device, devices)
		print_device(device);
}

static int top(struct args *args)
{
	uint32_t interval = parse_duration_us("--interval", args->value[OPT_INTERVAL] ?: "1s");
	uint64_t count = args_number(args, OPT_COUNT, 1, UINT64_MAX) ?: UINT64_MAX;
	const char *name = args_word(args);
	struct sample before, now;

	args_end(args);
	if (name)
		name = device_name(name);
	for (before = take_sample(name); count--; before = now) {
		sleep_us(interval);
		now = take_sample(name);
		rate_sample(&now, &before);
		print_one(now.devices, print_screen);
		json_object_put(before.devices);
	}
	return EXIT_SUCCESS;
}

const struct command top_command = {
	.summary = "show live rates",
	.help =
	"Usage: rxe-like top [DEVICE] [--interval TIME] [--count N]\n"
	"\n"
	"Shows the packets, bytes and failures per second of devices and their busiest QPs.\n"
	"\n"
	"  --interval TIME   the time between samples, by default 1s\n"
	"  --count N         stop after N samples\n"
	"\n"
	"Example:\n"
	"  rxe-like top rl0 --interval 500ms --count 10 --json\n",
	.options = OPT(INTERVAL) | OPT(COUNT),
	.run = top,
};
