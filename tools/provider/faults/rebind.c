// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * A provider is loaded too late to interpose by name, as LD_PRELOAD would. So we write what the
 * dynamic linker would have written into each loaded file's global offset table.
 */
#include <dlfcn.h>
#include <link.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "faults/rebind.h"
#include "util.h"

#define R_SYM(info) ((info) >> (sizeof(void *) == 8 ? 32 : 8))

#define Elf_Rel		ElfW(Rel)
#define Elf_Sym		ElfW(Sym)
#define Elf_Dyn		ElfW(Dyn)

struct file {
	const struct dl_phdr_info *info;
	uintptr_t dynamic[DT_NUM];
};

/* Returns the file's segment of @type that holds @address, or its first if that is NULL. */
static const void *segment_of(const struct dl_phdr_info *info, uint32_t type, const void *address)
{
	for (int i = 0; i < info->dlpi_phnum; i++) {
		__auto_type segment = &info->dlpi_phdr[i];
		uintptr_t start = info->dlpi_addr + segment->p_vaddr;

		if (segment->p_type == type &&
		    (!address || (uintptr_t)address - start < segment->p_memsz))
			return (void *)start;
	}
	return NULL;
}

/* Some dynamic linkers have relocated these addresses already. */
static const void *table_of(const struct file *file, int tag)
{
	uintptr_t base = file->info->dlpi_addr, address = file->dynamic[tag];

	return (void *)(address < base ? base + address : address);
}

/* Of the segment that is read-only after relocation, only whole pages really are. */
static void store(const struct file *file, void **slot, void *value)
{
	size_t page_size = getpagesize();
	char *page = (char *)((uintptr_t)slot & -page_size);
	bool sealed = segment_of(file->info, PT_GNU_RELRO, page + page_size - 1);

	if (*slot == value || mprotect(page, page_size, PROT_READ | PROT_WRITE))
		return;
	store_release(slot, value);
	if (sealed)
		mprotect(page, page_size, PROT_READ);
}

/* Only in the table for calls may a slot be unresolved. Any other may hold a value of its own. */
static void rebind_table(const struct file *file, int tag, size_t size, size_t entry_size,
			 const struct binding *bindings)
{
	const char *entries = table_of(file, tag), *names = table_of(file, DT_STRTAB);
	const Elf_Sym *symbols = table_of(file, DT_SYMTAB);

	for (size_t offset = 0; offset < size; offset += entry_size) {
		/* An entry with an addend begins like one without. */
		const Elf_Rel *entry = (const void *)(entries + offset);
		const char *name = names + symbols[R_SYM(entry->r_info)].st_name;
		void **slot = (void **)(file->info->dlpi_addr + entry->r_offset);

		if (!R_SYM(entry->r_info) || !(strstr(name, "ibv_") || strstr(name, "rdma_")))
			continue;
		for (const struct binding *b = bindings; b->name; b++)
			if (*b->next && !strcmp(name, b->name) &&
			    (tag == DT_JMPREL || *slot == *b->next))
				store(file, slot, b->ours);
	}
}

static int rebind_file(struct dl_phdr_info *info, size_t size, void *bindings)
{
	const Elf_Dyn *entry = segment_of(info, PT_DYNAMIC, NULL);
	struct file file = { .info = info };
	uintptr_t *values = file.dynamic;

	if (!entry || segment_of(info, PT_LOAD, rebind_file))
		return 0;
	for (; entry->d_tag != DT_NULL; entry++)
		if (entry->d_tag < DT_NUM)
			values[entry->d_tag] = entry->d_un.d_val;
	rebind_table(&file, DT_JMPREL, values[DT_PLTRELSZ],
		     values[DT_PLTREL] == DT_RELA ? sizeof(ElfW(Rela)) : sizeof(Elf_Rel), bindings);
	rebind_table(&file, DT_RELA, values[DT_RELASZ], sizeof(ElfW(Rela)), bindings);
	rebind_table(&file, DT_REL, values[DT_RELSZ], sizeof(Elf_Rel), bindings);
	return 0;
}

/* A program that takes a function's address may define it as a stub, which leads back to us. */
static void *find_next(const struct binding *binding)
{
	void *library = dlopen(binding->library, RTLD_LAZY | RTLD_NOLOAD);
	void *next = library ? dlsym(RTLD_DEFAULT, binding->name) : NULL;
	const Elf_Sym *symbol = NULL;
	Dl_info unused;

	if (next && dladdr1(next, &unused, (void **)&symbol, RTLD_DL_SYMENT) && symbol &&
	    symbol->st_shndx != SHN_UNDEF)
		return next;
	return library ? dlsym(library, binding->name) : NULL;
}

/* @bindings ends with an empty one. Call this again to reach the files that were loaded since. */
void rebind(const struct binding *bindings)
{
	int error = errno;

	for (const struct binding *binding = bindings; binding->name; binding++)
		if (!*binding->next)
			*binding->next = find_next(binding);
	/* The C library lets only one thread at a time through here. */
	dl_iterate_phdr(rebind_file, (void *)bindings);
	errno = error;
}
