// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The device's own files in /sys/class/infiniband/NAME. */
#include <linux/ctype.h>
#include <linux/string.h>
#include <linux/string_helpers.h>

#include "verbs/verbs.h"

static const char *const loopback_names[] = { "internal", "wire" };
static const char *const switch_names[] = { "off", "on" };

static struct rl_dev *dev_of(struct device *device)
{
	return rdma_device_to_drv_device(device, struct rl_dev, ibdev);
}

static ssize_t store_choice(struct device *device, struct device_attribute *attr, const char *buf,
			    size_t len, const char *const names[2], bool *setting)
{
	char word[16];
	int choice;

	/* Accept the word in any letter case, and with white space around it. */
	strscpy(word, skip_spaces(buf), sizeof(word));
	string_lower(word, word);
	choice = match_string(names, 2, strim(word));
	if (choice < 0) {
		ibdev_warn_ratelimited(&dev_of(device)->ibdev, "%s is either \"%s\" or \"%s\"\n",
				       attr->attr.name, names[0], names[1]);
		return choice;
	}
	WRITE_ONCE(*setting, choice);
	return len;
}

static ssize_t loopback_show(struct device *device, struct device_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "%s\n", loopback_names[READ_ONCE(dev_of(device)->loopback_wire)]);
}

static ssize_t loopback_store(struct device *device, struct device_attribute *attr,
			      const char *buf, size_t len)
{
	return store_choice(device, attr, buf, len, loopback_names, &dev_of(device)->loopback_wire);
}
static DEVICE_ATTR_RW(loopback);

static ssize_t batch_show(struct device *device, struct device_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "%s\n", switch_names[READ_ONCE(dev_of(device)->batch)]);
}

static ssize_t batch_store(struct device *device, struct device_attribute *attr, const char *buf,
			   size_t len)
{
	return store_choice(device, attr, buf, len, switch_names, &dev_of(device)->batch);
}
static DEVICE_ATTR_RW(batch);

static ssize_t shortcut_show(struct device *device, struct device_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "%s\n", switch_names[READ_ONCE(dev_of(device)->shortcut)]);
}

static ssize_t shortcut_store(struct device *device, struct device_attribute *attr,
			      const char *buf, size_t len)
{
	return store_choice(device, attr, buf, len, switch_names, &dev_of(device)->shortcut);
}
static DEVICE_ATTR_RW(shortcut);

static ssize_t parent_show(struct device *device, struct device_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "%s\n", dev_of(device)->netdev->name);
}
static DEVICE_ATTR_RO(parent);

static ssize_t hca_type_show(struct device *device, struct device_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "%s\n", KBUILD_MODNAME);
}
static DEVICE_ATTR_RO(hca_type);

static ssize_t board_id_show(struct device *device, struct device_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "RXE_LIKE_%04X\n", RXE_LIKE_PART_ID);
}
static DEVICE_ATTR_RO(board_id);

static ssize_t hw_rev_show(struct device *device, struct device_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "%x\n", dev_of(device)->ibdev.attrs.hw_ver);
}
static DEVICE_ATTR_RO(hw_rev);

static ssize_t provider_abi_show(struct device *device, struct device_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "%u\n", RXE_LIKE_PROVIDER_ABI);
}
static DEVICE_ATTR_RO(provider_abi);

/* The provider needs this before it has opened the device. */
static ssize_t failing_verbs_show(struct device *device, struct device_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "%llx\n", READ_ONCE(dev_of(device)->faults.status->failing_verbs));
}
static DEVICE_ATTR_RO(failing_verbs);

static struct attribute *attributes[] = {
	&dev_attr_batch.attr,
	&dev_attr_board_id.attr,
	&dev_attr_failing_verbs.attr,
	&dev_attr_hca_type.attr,
	&dev_attr_hw_rev.attr,
	&dev_attr_loopback.attr,
	&dev_attr_parent.attr,
	&dev_attr_provider_abi.attr,
	&dev_attr_shortcut.attr,
	NULL
};

const struct attribute_group rl_sysfs_group = {
	.attrs = attributes,
};
