/*
 * A Mali-G52 as a kernel module of the guest, for the unmodified panfrost driver to talk to.
 *
 * Jobs end on timers, and interrupts are made pending at the real GIC.
 *
 * Jobs (job.h) and counter dumps go through the driver's GPU page tables. A job takes its
 * programmed time at any clock rate. Not modelled: MMU faults, power-up delays, the second counter
 * set.
 *
 * What really happened is logged in debugfs, as mali_truth. Times are CLOCK_MONOTONIC ns.
 *   job SLOT PID QUEUED START END CYCLES READ_BYTES WRITE_BYTES done|stopped
 *   clock TIME HZ
 *   dump TIME
 */
#include <linux/clk-provider.h>
#include <linux/debugfs.h>
#include <linux/hrtimer.h>
#include <linux/interrupt.h>
#include <linux/io.h>
#include <linux/mm.h>
#include <linux/module.h>
#include <linux/of_irq.h>
#include <linux/vmalloc.h>

#include "job.h"
#include "trap.h"

static uint cores = 0x3, slices = 1;
module_param(cores, uint, 0444); /* a mask, which may have holes */
module_param(slices, uint, 0444);

enum { SPACE = 0x4000, SLOTS = 3, BEAT_BYTES = 16, TRUTH_BYTES = 4 << 20 };
enum { GPU = 0x20, JOB = 0x1000, MMU = 0x2000 }; /* interrupt sources, each with: */
enum { RAW = 0, CLEAR = 4, MASK = 8, PENDING = 12 };
enum { RESET_DONE = BIT(8), POWER_CHANGED = 3 << 9, DUMP_DONE = BIT(16), CLEAN_DONE = BIT(17) };
enum {
	COMMAND = 0x30,
	DUMP_ADDRESS = 0x60,
	DUMP_CONFIG = 0x68,
	CYCLES = 0x90,
	SLOT_STATE = 0x1010
};
enum {
	READY = 0x140,
	POWER_ON = 0x180,
	POWER_OFF = 0x1c0,
	POWER_END = 0x200,
	PAGE_TABLES = 0x2400
};
enum { FIRST_SLOT = 0x1800, SLOT_BYTES = 0x80 }; /* each with: */
enum { HEAD = 0, TAIL = 8, CONFIG = 0x18, ORDER = 0x20, STATUS = 0x24, NEXT = 0x40 };
enum { DONE = 1, STOPPED = 3, TERMINATED = 4, ACTIVE = 8, READ_FAULT = 0x42 };
enum { FRONT_END, TILER, MEMORY, CORE, BLOCK_TYPES, BLOCK_WORDS = 64 };

static const u32 enable_mask[BLOCK_TYPES] = { 0x6c, 0x74, 0x7c, 0x70 };
static const u32 irq_source[] = { JOB, MMU, GPU }; /* in the device tree's order */

static struct slot {
	struct hrtimer timer;
	struct job job;
	bool busy;
	u64 next_queued, queued, start, end, cycles, beats[2];
} slots[SLOTS];
static u32 registers[SPACE / 4];
static u64 counts[BLOCK_TYPES][BLOCK_WORDS], now, ticks, tick_remainder, cycle_count;
static unsigned long hz = 200000000;
static bool counting_cycles;
static int irqs[ARRAY_SIZE(irq_source)];
static struct debugfs_blob_wrapper truth;
static DEFINE_RAW_SPINLOCK(lock);

#define REG(offset) registers[(offset) / 4]
#define SLOT_REG(n, offset) REG(FIRST_SLOT + (n)*SLOT_BYTES + (offset))
#define WIDE(reg) ((reg) | (u64)(&(reg))[1] << 32)
#define LOG(...)                                                                                   \
	(truth.size += scnprintf(truth.data + truth.size, TRUTH_BYTES - truth.size, __VA_ARGS__))

/* Where an address of a GPU address space is, or NULL. */
static void *translate(u32 space, u64 address)
{
	const u64 frame = GENMASK_ULL(39, 12);
	u64 entry = WIDE(REG(PAGE_TABLES + space * 0x40));

	for (int shift = 39; (entry & 3) == 3 && shift >= 12; shift -= 9) {
		entry = ((u64 *)phys_to_virt(entry & frame))[address >> shift & 511];
		if ((entry & 3) == 1)
			return phys_to_virt((entry & frame) + (address & (BIT_ULL(shift) - 1)));
	}
	return NULL;
}

/* Brings the counters up to a time. Memory counts are those of each slice, core counts of each
 * core. */
static void count_until(u64 time)
{
	u64 scaled = (time - now) * (hz / 1000000) + tick_remainder, cycles = scaled / 1000;
	bool any = false;

	tick_remainder = scaled % 1000;
	now = time;
	ticks += cycles;
	cycle_count += counting_cycles ? cycles : 0;
	for (int n = 0; n < SLOTS; n++) {
		struct slot *s = &slots[n];

		if (!s->busy)
			continue;
		any = true;
		s->cycles += cycles;
		counts[FRONT_END][10 + 8 * n] += cycles; /* JSn_ACTIVE */
		counts[CORE][n ? 22 : 4] += cycles;	 /* COMPUTE_ACTIVE, FRAG_ACTIVE */
		counts[TILER][4] += n == 1 ? cycles : 0; /* TILER_ACTIVE */
		for (int write = 0; write < 2; write++) {
			u64 beats = s->job.bytes[write] / BEAT_BYTES / slices * (now - s->start) /
				    (s->end - s->start);

			counts[MEMORY][write ? 47 : 32] +=
				beats - s->beats[write]; /* L2_EXT_*_BEATS */
			s->beats[write] = beats;
		}
	}
	counts[FRONT_END][6] += any ? cycles : 0; /* GPU_ACTIVE */
	counts[CORE][26] += any ? cycles : 0;	  /* EXEC_CORE_ACTIVE */
}

/* Starts the job that waits in a slot's NEXT registers, unless the slot is busy or has just failed.
 */
static void start_job(int n)
{
	struct slot *s = &slots[n];
	struct job *job;

	if (s->busy || SLOT_REG(n, NEXT + ORDER) != 1 || REG(JOB + RAW) & BIT(16 + n))
		return;
	memcpy(&SLOT_REG(n, HEAD), &SLOT_REG(n, NEXT + HEAD), 8);
	memcpy(&SLOT_REG(n, TAIL), &SLOT_REG(n, NEXT + HEAD), 8);
	SLOT_REG(n, CONFIG) = SLOT_REG(n, NEXT + CONFIG);
	SLOT_REG(n, NEXT + ORDER) = 0;
	job = translate(SLOT_REG(n, CONFIG) & 15, WIDE(SLOT_REG(n, HEAD)) & ~63ull);
	if (!job || !job->microseconds) {
		SLOT_REG(n, STATUS) = READ_FAULT;
		REG(JOB + RAW) |= BIT(16 + n);
		return;
	}
	SLOT_REG(n, STATUS) = ACTIVE;
	s->job = *job;
	s->busy = true;
	s->queued = s->next_queued;
	s->start = now;
	s->end = now + job->microseconds * 1000ull;
	s->cycles = s->beats[0] = s->beats[1] = 0;
	hrtimer_start(&s->timer, s->end, HRTIMER_MODE_ABS);
}

static void end_job(int n, u32 status)
{
	struct slot *s = &slots[n];

	if (!s->busy)
		return;
	LOG("job %d %u %llu %llu %llu %llu %llu %llu %s\n", n, s->job.pid, s->queued, s->start, now,
	    s->cycles, s->beats[0] * BEAT_BYTES * slices, s->beats[1] * BEAT_BYTES * slices,
	    status == DONE ? "done" : "stopped");
	s->busy = false;
	counts[FRONT_END][8 + 8 * n] += status == DONE; /* JSn_JOBS */
	SLOT_REG(n, STATUS) = status;
	REG(JOB + RAW) |= BIT(status == DONE ? n : 16 + n);
	start_job(n);
}

/* Takes the model to the present. Jobs end on time even if their timer is late. */
static void catch_up(void)
{
	u64 present = ktime_get_ns();

	for (;;) {
		struct slot *first = NULL;

		for (struct slot *s = slots; s < slots + SLOTS; s++)
			if (s->busy && s->end <= present && (!first || s->end < first->end))
				first = s;
		if (!first)
			break;
		count_until(first->end);
		end_job(first - slots, DONE);
	}
	count_until(present);
}

static void raise_interrupts(void)
{
	for (int i = 0; i < ARRAY_SIZE(irqs); i++)
		irq_set_irqchip_state(irqs[i], IRQCHIP_STATE_PENDING,
				      REG(irq_source[i] + RAW) & REG(irq_source[i] + MASK));
}

/* Writes the counters out, saturated, and clears them. Blocks of absent cores are left as they are.
 */
static void dump_counters(void)
{
	for (int i = 0; i < 2 + slices + fls(cores); i++) {
		int core = i - 2 - slices, type = i < 2 ? i : core < 0 ? MEMORY : CORE;
		u32 *block = translate(REG(DUMP_CONFIG) >> 4 & 15,
				       WIDE(REG(DUMP_ADDRESS)) + i * BLOCK_WORDS * 4);
		u32 enabled = REG(enable_mask[type]);

		if (!block || (type == CORE && !(cores >> core & 1)))
			continue;
		for (int word = 0; word < BLOCK_WORDS; word++)
			block[word] = enabled >> word / 4 & 1
					      ? min_t(u64, counts[type][word], U32_MAX)
					      : 0;
		block[0] = ticks;
		block[1] = ticks >> 32;
		block[2] = enabled;
	}
	memset(counts, 0, sizeof(counts));
	LOG("dump %llu\n", now);
}

static void reset(void)
{
	for (int n = 0; n < SLOTS; n++)
		end_job(n, TERMINATED);
	memset(registers, 0, sizeof(registers));
	memset(counts, 0, sizeof(counts));
	counting_cycles = false;
	cycle_count = 0;
	REG(0x000) = 0x72120000; /* id and features, as an Amlogic G12B logs them */
	REG(0x004) = 0x07110206;
	REG(0x00c) = 0x809;
	REG(0x010) = 1 | (slices - 1) << 8;
	REG(0x014) = 0x2830;
	REG(0x018) = 0xff;
	REG(0x01c) = BIT(SLOTS) - 1;
	REG(0x100) = cores;
	REG(0x110) = REG(0x120) = 1; /* a tiler and a core group */
	REG(GPU + RAW) = RESET_DONE;
}

static void run_command(u32 command)
{
	switch (command) {
	case 1 ... 2:
		reset();
		break;
	case 3:
		memset(counts, 0, sizeof(counts));
		break;
	case 4:
		if (REG(DUMP_CONFIG) & 15) {
			dump_counters();
			REG(GPU + RAW) |= DUMP_DONE;
		}
		break;
	case 5 ... 6:
		counting_cycles = command == 5;
		break;
	case 7 ... 8:
		REG(GPU + RAW) |= CLEAN_DONE;
		break;
	}
}

static void write_slot(int n, u32 offset, u32 value)
{
	/* Orders 2 to 7 stop a job, the odd ones hard; from 4 on, only one whose chain flag
	 * matches. */
	bool flag = SLOT_REG(n, CONFIG) & BIT(11);

	SLOT_REG(n, offset) = value;
	if (offset == NEXT + ORDER) {
		slots[n].next_queued = now;
		start_job(n);
	} else if (offset == ORDER && value >= 2 && (value < 4 || (value >= 6) == flag)) {
		end_job(n, value & 1 ? TERMINATED : STOPPED);
	}
}

static void write_register(u32 offset, u32 value)
{
	switch (offset) {
	case COMMAND:
		run_command(value);
		break;
	case GPU + CLEAR:
	case MMU + CLEAR:
		REG(offset - CLEAR) &= ~value;
		break;
	case JOB + CLEAR:
		REG(JOB + RAW) &= ~value;
		REG(SLOT_STATE) = 0;
		for (int n = 0; n < SLOTS; n++) {
			start_job(n);
			REG(SLOT_STATE) |= slots[n].busy << n | !!SLOT_REG(n, NEXT + ORDER)
									<< (16 + n);
		}
		break;
	case POWER_ON ... POWER_OFF - 1:
		REG(offset - POWER_ON + READY) |= value;
		REG(GPU + RAW) |= POWER_CHANGED;
		break;
	case POWER_OFF ... POWER_END - 1:
		REG(offset - POWER_OFF + READY) &= ~value;
		REG(GPU + RAW) |= POWER_CHANGED;
		break;
	case FIRST_SLOT ... FIRST_SLOT + SLOTS *SLOT_BYTES - 1:
		write_slot((offset - FIRST_SLOT) / SLOT_BYTES, offset % SLOT_BYTES, value);
		break;
	default:
		REG(offset) = value;
	}
}

static u32 read_register(u32 offset)
{
	switch (offset) {
	case GPU + PENDING:
	case JOB + PENDING:
	case MMU + PENDING:
		return REG(offset - PENDING + RAW) & REG(offset - PENDING + MASK);
	case CYCLES:
		return cycle_count;
	case CYCLES + 4:
		return cycle_count >> 32;
	default:
		return REG(offset);
	}
}

static u32 on_access(u32 offset, bool write, u32 value)
{
	guard(raw_spinlock_irqsave)(&lock);
	catch_up();
	if (write)
		write_register(offset, value);
	else
		value = read_register(offset);
	raise_interrupts();
	return value;
}

static enum hrtimer_restart on_timer(struct hrtimer *timer)
{
	guard(raw_spinlock_irqsave)(&lock);
	catch_up();
	raise_interrupts();
	return HRTIMER_NORESTART;
}

static unsigned long get_rate(struct clk_hw *clock, unsigned long parent)
{
	return hz;
}

static int accept_rate(struct clk_hw *clock, struct clk_rate_request *request)
{
	return 0;
}

static int set_rate(struct clk_hw *clock, unsigned long rate, unsigned long parent)
{
	guard(raw_spinlock_irqsave)(&lock);
	catch_up();
	raise_interrupts();
	hz = rate;
	LOG("clock %llu %lu\n", now, hz);
	return 0;
}

static const struct clk_ops clock_ops = { .recalc_rate = get_rate,
					  .determine_rate = accept_rate,
					  .set_rate = set_rate };
static struct clk_hw clock = { .init = CLK_HW_INIT_NO_PARENT("gpu", &clock_ops, 0) };

/* There is no way out: the guest ends with the module loaded. */
static int __init start(void)
{
	struct device_node *gpu = of_find_compatible_node(NULL, NULL, "arm,mali-bifrost");
	struct device_node *source = of_parse_phandle(gpu, "clocks", 0);

	truth.data = vmalloc(TRUTH_BYTES);
	if (!source || !truth.data || !cores || slices < 1 || slices > 16)
		return -EINVAL;
	for (int i = 0; i < ARRAY_SIZE(irqs); i++)
		irqs[i] = irq_of_parse_and_map(gpu, i);
	for (int n = 0; n < SLOTS; n++) {
		hrtimer_init(&slots[n].timer, CLOCK_MONOTONIC, HRTIMER_MODE_ABS);
		slots[n].timer.function = on_timer;
	}
	now = ktime_get_ns();
	reset();
	LOG("clock %llu %lu\n", now, hz);
	debugfs_create_blob("mali_truth", 0444, NULL, &truth);
	return trap_registers(gpu) ?: of_clk_hw_register(source, &clock) ?:
		of_clk_add_hw_provider(source, of_clk_hw_simple_get, &clock);
}
module_init(start);
MODULE_DESCRIPTION("Register model of a Mali-G52");
MODULE_LICENSE("Dual MIT/GPL");
