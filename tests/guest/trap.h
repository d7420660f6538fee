/*
 * Lets a kernel module of the guest stand in for a device's registers.
 *
 * The device tree puts the registers where QEMU has nothing, so each access aborts. A kprobe on the
 * abort handler has the model carry the access out, and resumes the driver, which therefore sees
 * every effect at once.
 */
#pragma once

#include <linux/kprobes.h>
#include <linux/mm.h>
#include <linux/of_address.h>
#include <linux/vmalloc.h>

/* The model's part. Returns what a read gives. */
static u32 on_access(u32 offset, bool write, u32 value);

static struct resource window;

/* Stands in for do_sea(address, syndrome, driver's registers) if the address is ours. */
static int on_abort(struct kprobe *probe, struct pt_regs *call)
{
	void *address = (void *)call->regs[0];
	struct pt_regs *driver = (void *)call->regs[2];
	u64 offset;
	u32 instruction;

	if (user_mode(driver) || !is_vmalloc_addr(address))
		return 0;
	offset = PFN_PHYS(vmalloc_to_pfn(address)) + offset_in_page(address) - window.start;
	if (offset >= resource_size(&window))
		return 0;
	instruction = *(u32 *)driver->pc; /* readl or writel: bit 22 marks a load */
	if (instruction & BIT(22))
		pt_regs_write_reg(driver, instruction & 31, on_access(offset, false, 0));
	else
		on_access(offset, true, pt_regs_read_reg(driver, instruction & 31));
	driver->pc += 4;
	call->regs[0] = 0;
	call->pc = call->regs[30];
	return 1;
}

static int trap_registers(struct device_node *device)
{
	static struct kprobe probe = { .symbol_name = "do_sea", .pre_handler = on_abort };

	return of_address_to_resource(device, 0, &window) ?: register_kprobe(&probe);
}
