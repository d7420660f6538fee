#include <errno.h>
#include <stdio.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "source/perf_refusal.h"
#include "source/stacks/rings.h"
#include "timeline/system_event.h"

#define STACKS_RING_SIZE (512 * KIB)
#define MAPPINGS_RING_SIZE (256 * KIB)
/* A ring with less room may have refused a record: a mapping's has a whole path. */
#define LARGEST_RECORD (5 * KIB)

/* Asleep or stopped. That leaves out preemptions, exits and idle kernel threads; and ourselves. */
#define BLOCKED_FILTER "prev_state & 15 && prev_comm != \"socscope\""

#if defined(__aarch64__) || defined(__arm__)
#define LINK_REGISTER PERF_ARM64_LINK_REGISTER /* which a 32-bit kernel refuses */
#else
#define LINK_REGISTER 0
#endif

struct ring {
	uint32_t cpu;
	bool has_stacks; /* or else mappings and names */
	int fd;
	int switch_fd; /* of a second event that writes here; or -1 */
	uint64_t id;
	struct perf_event_mmap_page *page; /* the records follow it */
	size_t size;
	int64_t latest_ns; /* of its last record */
	bool overflowed;   /* and the kernel has yet to say by how much */
};

static int open_event(const struct rings *rings, struct perf_event_attr attr, uint32_t cpu)
{
	attr.size = sizeof(attr);
	attr.sample_type = rings->layout.sample_type;
	attr.sample_regs_user = rings->layout.user_registers;
	attr.sample_id_all = attr.disabled = attr.use_clockid = true;
	attr.clockid = CLOCK_MONOTONIC;
	return syscall(SYS_perf_event_open, &attr, -1, cpu, -1, PERF_FLAG_FD_CLOEXEC);
}

/* A timer rather than cycles: a sample then stands for a known time, and no counter is taken. */
static int open_timer(const struct rings *rings, struct rings_plan plan, uint32_t cpu)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_CPU_CLOCK,
		.sample_period = plan.period_ns,
		.exclude_idle = true,
		.context_switch = plan.blocked && !plan.switch_tracepoint,
		.watermark = true,
		.wakeup_watermark = STACKS_RING_SIZE / 2,
	};

	return open_event(rings, attr, cpu);
}

/* These have a ring of their own, since the loss of one casts doubt on every name after it. */
static int open_mappings(const struct rings *rings, uint32_t cpu)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_DUMMY,
		.mmap = true,
		.mmap2 = true,
		.comm = true,
		.comm_exec = true,
		.task = true,
		.watermark = true,
		.wakeup_watermark = MAPPINGS_RING_SIZE / 2,
	};

	return open_event(rings, attr, cpu);
}

/* The tracepoint has a filter, which spares preemptions the walk of their stack. */
static int open_switch(const struct rings *rings, struct rings_plan plan, uint32_t cpu)
{
	struct perf_event_attr attr = { .type = PERF_TYPE_TRACEPOINT,
					.config = plan.switch_tracepoint,
					.sample_period = 1 };
	int fd = plan.switch_tracepoint ? open_event(rings, attr, cpu) : -1;

	if (fd >= 0) {
		ioctl(fd, PERF_EVENT_IOC_SET_FILTER, BLOCKED_FILTER);
		return fd;
	}
	attr.type = PERF_TYPE_SOFTWARE;
	attr.config = PERF_COUNT_SW_CONTEXT_SWITCHES;
	return open_event(rings, attr, cpu);
}

static int explain(struct probe *probe)
{
	int cause = errno;

	if (!perf_explain_refusal(&(struct root){ "" }, cause, probe))
		probe_set(probe, PROBE_ABSENT, "this kernel cannot sample stacks (%s)",
			  strerror(cause));
	return -1;
}

/* Takes over `fd`. Returns NULL with the cause in `probe`. */
static struct ring *add_ring(struct rings *rings, uint32_t cpu, int fd, bool has_stacks,
			     struct probe *probe)
{
	struct ring ring = { cpu, has_stacks, fd, -1,
			     .size = has_stacks ? STACKS_RING_SIZE : MAPPINGS_RING_SIZE };

	if (fd < 0) {
		explain(probe);
		return NULL;
	}
	ioctl(fd, PERF_EVENT_IOC_ID, &ring.id);
	ring.page = mmap(NULL, sysconf(_SC_PAGESIZE) + ring.size, PROT_READ | PROT_WRITE,
			 MAP_SHARED, fd, 0);
	if (ring.page == MAP_FAILED) {
		probe_set(probe, PROBE_BLOCKED, "cannot map a buffer for stacks: %s",
			  strerror(errno));
		probe_remedy(probe,
			     "raise kernel.perf_event_mlock_kb to 1024, or grant CAP_IPC_LOCK");
		close(fd);
		return NULL;
	}
	arrput(rings->list, ring);
	return &arrlast(rings->list);
}

static int open_cpu(struct rings *rings, struct rings_plan plan, uint32_t cpu, struct probe *probe)
{
	int fd = open_mappings(rings, cpu);
	struct ring *ring;

	if (fd < 0 && errno == ENODEV) /* it is offline */
		return 0;
	if (fd < 0 && !rings->list && rings->layout.user_registers) {
		rings->layout.sample_type &= ~(uint64_t)PERF_SAMPLE_REGS_USER;
		rings->layout.user_registers = 0;
		fd = open_mappings(rings, cpu);
	}
	if (!add_ring(rings, cpu, fd, false, probe) ||
	    !(ring = add_ring(rings, cpu, open_timer(rings, plan, cpu), true, probe)))
		return -1;
	if (plan.blocked && ((ring->switch_fd = open_switch(rings, plan, cpu)) < 0 ||
			     ioctl(ring->switch_fd, PERF_EVENT_IOC_SET_OUTPUT, ring->fd) < 0))
		return explain(probe);
	return 0;
}

int rings_open(struct rings *rings, struct rings_plan plan, struct probe *probe)
{
	long cpus = MIN(sysconf(_SC_NPROCESSORS_CONF), SYSTEM_MAX_CPUS);

	rings->layout = (struct perf_layout){
		PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CPU |
			PERF_SAMPLE_CALLCHAIN | (LINK_REGISTER ? PERF_SAMPLE_REGS_USER : 0),
		LINK_REGISTER,
	};
	for (long cpu = 0; cpu < cpus; cpu++)
		if (open_cpu(rings, plan, cpu, probe) < 0)
			return -1;
	return rings->list ? 0 : explain(probe);
}

void rings_close(struct rings *rings)
{
	array_each(ring, rings->list) {
		munmap(ring->page, sysconf(_SC_PAGESIZE) + ring->size);
		if (ring->switch_fd >= 0)
			close(ring->switch_fd);
		close(ring->fd);
	}
	arrfree(rings->list);
}

void rings_watch(const struct rings *rings, int epoll_fd)
{
	array_each(ring, rings->list)
		epoll_ctl(epoll_fd, EPOLL_CTL_ADD, ring->fd, &(struct epoll_event){ EPOLLIN });
}

void rings_enable(const struct rings *rings, bool enabled)
{
	unsigned long request = enabled ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE;

	array_each(ring, rings->list) {
		ring->latest_ns = ring->latest_ns ?: monotonic_now();
		ioctl(ring->fd, request, 0);
		if (ring->switch_fd >= 0)
			ioctl(ring->switch_fd, request, 0);
	}
}

static void report_overflow(const struct ring *ring, uint64_t lost, struct packet_sink *sink)
{
	char reason[80];

	snprintf(reason, sizeof(reason), "CPU %u: the kernel's buffer of %s overflowed", ring->cpu,
		 ring->has_stacks ? "stacks" : "mappings");
	packet_put(sink, packet_loss(NULL, TIME_UNKNOWN, lost, reason));
}

static void add_gap(const struct ring *ring, struct perf_backlog *backlog, int64_t until_ns)
{
	struct backlog_item gap = { ring->has_stacks ? BACKLOG_STACKS_GAP : BACKLOG_MAPPINGS_GAP,
				    ring->cpu, ring->latest_ns, until_ns };

	perf_backlog_add(backlog, gap, text_of(""));
}

static void take_record(struct ring *ring, const struct perf_record *record, struct text bytes,
			struct perf_backlog *backlog, struct packet_sink *sink)
{
	if (record->type == PERF_RECORD_LOST) {
		report_overflow(ring, record->lost, sink);
		/* The ring may have filled while it was being emptied. */
		if (!ring->overflowed)
			add_gap(ring, backlog, record->time_ns);
		ring->overflowed = false;
	} else if (record->type == PERF_RECORD_THROTTLE) {
		packet_put(sink, packet_loss(NULL, TIME_UNKNOWN, 0,
					     "the kernel held samples back, as they came too fast; "
					     "lower -F"));
	} else {
		enum backlog_kind kind = record->id == ring->id ? BACKLOG_RECORD : BACKLOG_BLOCKED;

		perf_backlog_add(backlog, (struct backlog_item){ kind, ring->cpu, record->time_ns },
				 bytes);
	}
	ring->latest_ns = record->time_ns;
}

static void drain(const struct rings *rings, struct ring *ring, struct perf_backlog *backlog,
		  struct packet_sink *sink)
{
	const char *data = (const char *)ring->page + sysconf(_SC_PAGESIZE);
	uint64_t head = __atomic_load_n(&ring->page->data_head, __ATOMIC_ACQUIRE);
	size_t size = head - ring->page->data_tail, from = ring->page->data_tail % ring->size;
	size_t before_end = MIN(size, ring->size - from);
	struct text records = perf_backlog_store(backlog, (struct text){ data + from, before_end },
						 (struct text){ data, size - before_end });
	struct perf_record record;

	__atomic_store_n(&ring->page->data_tail, head, __ATOMIC_RELEASE);
	for (struct text bytes; perf_record_take(&records, &bytes);)
		if (perf_record_read(&rings->layout, bytes, &record))
			take_record(ring, &record, bytes, backlog, sink);
	/* The kernel's word of it would come too late: others would have passed that time. */
	if (size > ring->size - LARGEST_RECORD) {
		add_gap(ring, backlog, monotonic_now());
		ring->overflowed = true;
	}
}

void rings_drain(struct rings *rings, struct perf_backlog *backlog, struct packet_sink *sink)
{
	array_each(ring, rings->list)
		drain(rings, ring, backlog, sink);
	perf_backlog_sort(backlog);
}

void rings_finish(const struct rings *rings, struct packet_sink *sink)
{
	array_each(ring, rings->list)
		if (ring->overflowed)
			report_overflow(ring, 0, sink);
}
