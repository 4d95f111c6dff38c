// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* An interval tree, balanced as a treap. */
#include <stddef.h>
#include <sys/param.h>

#include "ranges.h"

static bool follows(const struct range *a, const struct range *b)
{
	return a->start != b->start ? a->start > b->start : a->serial < b->serial;
}

static uint64_t priority(const struct range *range)
{
	return range->serial * 0x9e3779b97f4a7c15ULL;
}

static struct range *update(struct range *node)
{
	node->highest_end = node->end;
	for (int side = 0; side < 2; side++)
		if (node->child[side])
			node->highest_end = MAX(node->highest_end, node->child[side]->highest_end);
	return node;
}

static struct range *insert(struct range *root, struct range *range)
{
	struct range *child;
	bool side;

	if (!root)
		return range;
	side = follows(range, root);
	child = insert(root->child[side], range);
	if (priority(child) < priority(root)) {
		root->child[side] = child;
		root->highest_end = MAX(root->highest_end, range->end);
		return root;
	}
	root->child[side] = child->child[!side];
	child->child[!side] = update(root);
	return update(child);
}

void range_insert(struct range **set, struct range *range, uint64_t start, uint64_t length)
{
	uint64_t end = start + MIN(length, UINT64_MAX - start);
	static uint64_t serial;

	*range = (struct range){ start, end, end, ++serial, {} };
	*set = insert(*set, range);
}

static struct range *merge(struct range *low, struct range *high)
{
	if (!low || !high)
		return low ?: high;
	if (priority(low) > priority(high)) {
		low->child[1] = merge(low->child[1], high);
		return update(low);
	}
	high->child[0] = merge(low, high->child[0]);
	return update(high);
}

static struct range *without(struct range *root, const struct range *range)
{
	bool side = follows(range, root);

	if (root == range)
		return merge(root->child[0], root->child[1]);
	root->child[side] = without(root->child[side], range);
	return root->highest_end > range->end ? root : update(root);
}

void range_remove(struct range **set, struct range *range)
{
	if (range->serial)
		*set = without(*set, range);
	range->serial = 0;
}

struct range *range_next(struct range *set, uint64_t start, uint64_t length,
			 const struct range *after)
{
	for (; set && length && set->highest_end > start; set = set->child[1]) {
		struct range *found;

		if (after && !follows(set, after))
			continue;
		found = range_next(set->child[0], start, length, after);
		if (found || (set->start > start && set->start - start >= length))
			return found;
		if (set->end > start)
			return set;
	}
	return NULL;
}
