/*
 * The i.MX8MP's DDR performance monitor as a kernel module of the guest, for the unmodified driver
 * to talk to. board.sh describes the traffic. Overflow is not modelled: the slow clock keeps reads
 * valid while they are under 2.6 s apart.
 *
 * What really moved is in debugfs, as ddr_truth, with a line for each master:
 *   ID READ_BYTES WRITE_BYTES NANOSECONDS
 * It covers the time from the first use of a counter to the last. Reading it starts afresh.
 */
#include <linux/debugfs.h>
#include <linux/math64.h>
#include <linux/module.h>
#include <linux/prandom.h>
#include <linux/seq_file.h>

#include "trap.h"

enum { COUNTERS = 4, MAX_MASTERS = 64, CYCLE_NS = 10, WHOLE = 1000 };
enum { CONTROL = 0, COUNT = 0x20, FILTER = 0x30, BYTES = 0x30 }; /* counter 0 has no BYTES */
enum { CONTROL_KEEP = 2, CONTROL_ENABLE = 4 };
enum { READ_CYCLES = 0x2a, WRITE_CYCLES = 0x2b, AXID_READ = 0x41, AXID_WRITE = 0x42 };

static char *traffic[MAX_MASTERS];
static uint master_count, seed;
module_param_array(traffic, charp, &master_count, 0444);
module_param(seed, uint, 0444);

/* Work is counted in the nanoseconds that it would take at the master's mean rate. */
static struct master {
	int id;
	u64 rates[2]; /* read and write */
	u64 period;
	u32 duty, spread, stretch;
	struct rnd_state random;

	u64 frame_begin, frame_work, burst, work_before;
	u64 work, first_work; /* by `now`, and by `first_use` */
} masters[MAX_MASTERS];

static struct counter {
	u32 control;
	u64 since;   /* its source's total, when `counted` was last brought up to date */
	u64 counted; /* bytes or nanoseconds */
} counters[COUNTERS];

static u32 filter;
static u64 now, first_use;
static DEFINE_RAW_SPINLOCK(lock);

#define each_master(m) for (struct master *m = masters; m < masters + master_count; m++)

/* Sizes are independent of each other, and those near the mean are the most common. */
static void draw_frame(struct master *m)
{
	u32 dice = prandom_u32_state(&m->random);
	s64 luck = (s64)(dice >> 16) - (dice & 0xffff);

	m->frame_work = m->period + (s64)m->period * m->spread / WHOLE * luck / 0x10000;
	m->burst = clamp((m->stretch ? m->frame_work : m->period) * m->duty / WHOLE, 1, m->period);
}

static void advance(struct master *m)
{
	while (now >= m->frame_begin + m->period) {
		m->frame_begin += m->period;
		m->work_before += m->frame_work;
		draw_frame(m);
	}
	m->work = m->work_before + m->frame_work * min(now - m->frame_begin, m->burst) / m->burst;
}

static u64 bytes_of(const struct master *m, bool writes, u64 work)
{
	return work / NSEC_PER_SEC * m->rates[writes] +
	       work % NSEC_PER_SEC * m->rates[writes] / NSEC_PER_SEC;
}

static u64 moved(bool writes, u32 match)
{
	u64 sum = 0;

	each_master(m) if (!((m->id ^ match) & (match >> 16))) sum += bytes_of(m, writes, m->work);
	return sum;
}

/* The running total of what a counter is set to count. */
static u64 source_of(const struct counter *counter)
{
	u32 event = counter->control >> 24;

	if (!(counters[0].control & counter->control & CONTROL_ENABLE))
		return 0;
	if (event == AXID_READ || event == AXID_WRITE)
		return moved(event == AXID_WRITE, filter);
	if (event == READ_CYCLES || event == WRITE_CYCLES)
		return moved(event == WRITE_CYCLES, 0);
	return now;
}

static u32 count_of(const struct counter *counter)
{
	switch (counter->control >> 24) {
	case 0:
		return counter->counted / CYCLE_NS;
	case AXID_READ ... AXID_WRITE:
		return counter->counted / 64;
	case READ_CYCLES ... WRITE_CYCLES:
		return counter->counted / 16;
	default:
		return counter->counted / NSEC_PER_USEC;
	}
}

static void catch_up(void)
{
	now = ktime_get_ns();
	each_master(m)
	{
		advance(m);
		if (!first_use)
			m->first_work = m->work;
	}
	first_use = first_use ?: now;
}

static void update(struct counter *counter)
{
	u64 total = source_of(counter);

	counter->counted += total - counter->since;
	counter->since = total;
}

static void write_register(u32 offset, u32 value)
{
	for (int i = 0; i < COUNTERS; i++)
		update(&counters[i]);
	if (offset == FILTER) {
		filter = value;
	} else if (offset < CONTROL + 4 * COUNTERS) {
		counters[offset / 4].control = value;
		if (!(value & CONTROL_KEEP))
			counters[offset / 4].counted = 0;
	}
	for (int i = 0; i < COUNTERS; i++)
		counters[i].since = source_of(&counters[i]);
}

static u32 read_register(u32 offset)
{
	struct counter *counter = &counters[offset / 4 % COUNTERS];

	if (offset == FILTER)
		return filter;
	if (offset < COUNT)
		return counter->control;
	update(counter);
	return offset < BYTES ? count_of(counter) : min_t(u64, counter->counted, U32_MAX);
}

static u32 on_access(u32 offset, bool write, u32 value)
{
	guard(raw_spinlock_irqsave)(&lock);
	catch_up();
	if (!write)
		return read_register(offset);
	write_register(offset, value);
	return 0;
}

static int truth_show(struct seq_file *file, void *unused)
{
	guard(raw_spinlock_irqsave)(&lock);
	each_master(m) seq_printf(file, "%d %llu %llu %llu\n", m->id,
				  bytes_of(m, false, m->work - m->first_work),
				  bytes_of(m, true, m->work - m->first_work), now - first_use);
	first_use = 0;
	return 0;
}
DEFINE_SHOW_ATTRIBUTE(truth);

/* There is no way out: the guest ends with the module loaded. */
static int __init start(void)
{
	each_master(m)
	{
		if (sscanf(traffic[m - masters], "%i:%llu:%llu:%llu:%u:%u:%u", &m->id, &m->rates[0],
			   &m->rates[1], &m->period, &m->duty, &m->spread, &m->stretch) != 7 ||
		    !m->period || m->period > 2 * NSEC_PER_SEC || m->spread > WHOLE)
			return -EINVAL;
		prandom_seed_state(&m->random, hash_64((u64)seed << 16 | m->id, 32));
		for (int i = 0; i < 16; i++) /* its first numbers are alike for all seeds */
			draw_frame(m);
		m->frame_begin = prandom_u32_state(&m->random) % min(m->period, ktime_get_ns());
	}
	debugfs_create_file("ddr_truth", 0444, NULL, NULL, &truth_fops);
	return trap_registers(of_find_compatible_node(NULL, NULL, "fsl,imx8mp-ddr-pmu"));
}
module_init(start);
MODULE_DESCRIPTION("Register model of the i.MX8MP's DDR performance monitor");
MODULE_LICENSE("Dual MIT/GPL");
