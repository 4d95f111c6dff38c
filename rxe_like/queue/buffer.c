// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Provides the memory behind rings and device memory. Usually the device allocates it and
 * the program maps it. With a parent domain the program can allocate it, and we map it.
 */
#include <linux/mm.h>
#include <linux/slab.h>
#include <linux/vmalloc.h>

#include "compat.h"
#include "mem/pin.h"
#include "queue/buffer.h"

/* The caller's cgroup is charged. If that is full the call fails, without the OOM killer. */
#define GFP_BUFFER (GFP_KERNEL_ACCOUNT | __GFP_ZERO | __GFP_NOWARN | __GFP_RETRY_MAYFAIL)

/* Up to this size, contiguous pages are easy to find, and save a mapping in the kernel. */
#define MAX_CONTIGUOUS (PAGE_SIZE << PAGE_ALLOC_COSTLY_ORDER)

static void buffer_free(struct rl_buffer *buffer)
{
	if (buffer->umem)
		vunmap(buffer->data);
	else if (is_vmalloc_addr(buffer->data))
		vfree(buffer->data);
	else if (buffer->data)
		free_pages_exact(buffer->data, buffer->size);
	ib_umem_release(buffer->umem);
	kfree(buffer);
}

/* The core searches first-fit, which is quadratic unless it starts past the last one. */
static int give_offset(struct rl_buffer *buffer, struct ib_ucontext *ibuc)
{
	struct rl_ucontext *uc = to_rl_ucontext(ibuc);
	struct rdma_user_mmap_entry *entry = &buffer->entry;
	int err;

	err = rdma_user_mmap_entry_insert_range(ibuc, entry, buffer->size,
						READ_ONCE(uc->next_pgoff), RL_STATUS_PGOFF - 1);
	if (err)
		err = rdma_user_mmap_entry_insert_range(ibuc, entry, buffer->size, 0,
							RL_STATUS_PGOFF - 1);
	if (!err)
		WRITE_ONCE(uc->next_pgoff, entry->start_pgoff + entry->npages);
	return err;
}

/* A queue that comes and goes then keeps its offset, and the core's table need not grow. */
static void return_offset(struct rdma_user_mmap_entry *entry)
{
	cmpxchg(&to_rl_ucontext(entry->ucontext)->next_pgoff, entry->start_pgoff + entry->npages,
		entry->start_pgoff);
	rdma_user_mmap_entry_remove(entry);
}

static rl_err_t allocate_pages(struct rl_buffer *buffer, const struct rl_buffer_spec *spec)
{
	gfp_t gfp = rl_gfp_mappable(GFP_BUFFER);

	if (buffer->size <= MAX_CONTIGUOUS)
		buffer->data = alloc_pages_exact(buffer->size, gfp | __GFP_NORETRY);
	if (!buffer->data)
		buffer->data = __vmalloc(buffer->size, gfp);
	if (!buffer->data || (spec->ibuc && give_offset(buffer, spec->ibuc)))
		return rl_no_memory(spec->dev, buffer->size);
	return 0;
}

static void *map_pinned_pages(struct ib_umem *umem)
{
	struct page **pages = kvmalloc_array(ib_umem_num_pages(umem), sizeof(*pages), GFP_BUFFER);
	struct sg_page_iter iter;
	unsigned int count = 0;
	void *data;

	if (!pages)
		return NULL;
	for_each_sgtable_page(rl_umem_sgt(umem), &iter, 0)
		pages[count++] = sg_page_iter_page(&iter);
	data = vmap(pages, count, VM_MAP, PAGE_KERNEL);
	kvfree(pages);
	return data;
}

static rl_err_t adopt_user_pages(struct rl_buffer *buffer, const struct rl_buffer_spec *spec)
{
	const struct rxe_like_user_buffer *user = &spec->user;
	struct rl_dev *dev = spec->dev;
	rl_err_t err;

	if (!PAGE_ALIGNED(user->addr))
		return rl_unsupported(dev, -EINVAL, BUFFER_ADDR, user->addr);
	err = rl_check_range(dev, RXE_LIKE_ARG_BUFFER_SIZE, user->size, buffer->size, U32_MAX) ?:
	      rl_pin(dev, user->addr, buffer->size, IB_ACCESS_LOCAL_WRITE, &buffer->umem);
	if (err)
		return err;
	buffer->data = map_pinned_pages(buffer->umem);
	if (!buffer->data)
		return rl_no_memory(dev, 0);
	memset(buffer->data, 0, buffer->size);
	return 0;
}

rl_err_t rl_buffer_create(const struct rl_buffer_spec *spec, size_t size, struct rl_buffer **result)
{
	struct rl_buffer *buffer = kzalloc(sizeof(*buffer), GFP_KERNEL_ACCOUNT);
	rl_err_t err;

	if (!buffer)
		return rl_no_memory(spec->dev, sizeof(*buffer));
	buffer->size = PAGE_ALIGN(size);
	err = (spec->user.size ? adopt_user_pages : allocate_pages)(buffer, spec);
	if (err)
		buffer_free(buffer);
	else
		*result = buffer;
	return err;
}

/* Mappings hold their own page references, and may outlive even the module. */
void rl_buffer_destroy(struct rl_buffer *buffer)
{
	if (!buffer)
		return;
	if (buffer->entry.ucontext)
		return_offset(&buffer->entry);
	else
		buffer_free(buffer);
}

void rl_buffer_mmap_free(struct rdma_user_mmap_entry *entry)
{
	buffer_free(container_of(entry, struct rl_buffer, entry));
}

/* Says where a program maps @buffer, which may be NULL. */
struct mminfo rl_buffer_mminfo(struct rl_buffer *buffer)
{
	if (!buffer)
		return (struct mminfo){};
	return (struct mminfo){
		.offset = rdma_user_mmap_get_offset(&buffer->entry),
		.size = buffer->size,
	};
}

int rl_buffer_mmap(struct ib_ucontext *ibuc, struct vm_area_struct *vma)
{
	struct rdma_user_mmap_entry *entry = rdma_user_mmap_entry_get(ibuc, vma);
	struct rl_buffer *buffer;
	size_t offset;
	int err = 0;

	if (!entry)
		return -EINVAL;
	buffer = container_of(entry, struct rl_buffer, entry);
	for (offset = 0; !err && offset < buffer->size; offset += PAGE_SIZE) {
		void *data = buffer->data + offset;

		err = vm_insert_page(vma, vma->vm_start + offset,
				     is_vmalloc_addr(data) ? vmalloc_to_page(data) :
							     virt_to_page(data));
		cond_resched();
	}
	rdma_user_mmap_entry_put(entry);
	return err;
}
