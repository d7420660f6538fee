#include <errno.h>
#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "source/perf/access.h"
#include "source/perf/group.h"

enum { MAX_CPUS = 8192 };
/* A coarse clock may stand still between two reads, but not for this many. */
enum { MAX_STALLS = 4 };

/* What a read of a group gives. */
enum { WORD_COUNT, WORD_ENABLED, WORD_RUNNING, WORD_VALUES };

struct group_cpu {
	int number;
	size_t open; /* how many of `fds` are: all or none, except while opening */
	unsigned stalls;
	int *fds;
	uint64_t *words; /* of the last read */
};

static size_t read_size(const struct group *group)
{
	return (WORD_VALUES + arrlenu(group->events)) * sizeof(uint64_t);
}

static void close_cpu(struct group_cpu *cpu)
{
	while (cpu->open)
		close(cpu->fds[--cpu->open]);
}

static int open_cpu(const struct group *group, struct group_cpu *cpu, size_t *refused)
{
	memset(cpu->words, 0, read_size(group));
	cpu->stalls = 0;
	array_each(event, group->events) {
		int fd = access_open(event, cpu->number, cpu->open ? cpu->fds[0] : -1);
		int cause = errno;

		if (fd < 0) {
			*refused = cpu->open;
			close_cpu(cpu);
			return cause;
		}
		cpu->fds[cpu->open++] = fd;
	}
	return 0;
}

static void add_cpus(struct group *group, struct text list)
{
	uint64_t first, last;

	for (; text_take_u64(&list, 10, &first); text_take(&list, ",")) {
		last = first;
		if (text_take(&list, "-"))
			text_take_u64(&list, 10, &last);
		for (uint64_t number = first; number <= last && number < MAX_CPUS; number++) {
			struct group_cpu cpu = {
				.number = (int)number,
				.fds = xcalloc(arrlenu(group->events), sizeof(int)),
				.words = xcalloc(1, read_size(group)),
			};

			arrput(group->cpus, cpu);
		}
	}
}

int group_open(struct group *group, const char *cpus, size_t *refused)
{
	int result = ENODEV;

	group->reading.counts = group->counts = xcalloc(arrlenu(group->events), sizeof(uint64_t));
	group->buffer = xcalloc(1, read_size(group));
	add_cpus(group, text_of(cpus));
	*refused = 0;
	array_each(cpu, group->cpus) {
		int cause = open_cpu(group, cpu, refused);

		if (!cause)
			result = 0;
		else if (cause != ENODEV)
			return cause;
	}
	return result;
}

void group_close(struct group *group)
{
	array_each(cpu, group->cpus) {
		close_cpu(cpu);
		free(cpu->fds);
		free(cpu->words);
	}
	arrfree(group->cpus);
	arrfree(group->events);
	free(group->counts);
	free(group->buffer);
}

void group_enable(struct group *group, bool enabled)
{
	group->enabled = enabled;
	group->read_ns = monotonic_now();
	array_each(cpu, group->cpus)
		if (cpu->open)
			ioctl(cpu->fds[0], enabled ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE,
			      0);
}

unsigned group_read(struct group *group)
{
	uint64_t *words = group->buffer, enabled_ns = 0, running_ns = 0;
	size_t size = read_size(group);
	unsigned counting = 0, stopped = 0;

	group->read_ns = monotonic_now();
	array_each(cpu, group->cpus) {
		if (!cpu->open)
			continue;
		/* An offline CPU's groups fall apart, and their clocks stop for good. */
		if (read(cpu->fds[0], words, size) != (ssize_t)size)
			cpu->stalls = MAX_STALLS;
		else if (words[WORD_ENABLED] <= cpu->words[WORD_ENABLED])
			cpu->stalls++;
		else
			cpu->stalls = 0;
		if (cpu->stalls == MAX_STALLS) {
			close_cpu(cpu);
			stopped++;
		}
		if (cpu->stalls)
			continue;
		counting++;
		enabled_ns += words[WORD_ENABLED] - cpu->words[WORD_ENABLED];
		running_ns += words[WORD_RUNNING] - cpu->words[WORD_RUNNING];
		for (size_t i = 0; i < arrlenu(group->events); i++)
			group->counts[i] += words[WORD_VALUES + i] - cpu->words[WORD_VALUES + i];
		memcpy(cpu->words, words, size);
	}
	if (counting) {
		group->reading.enabled_ns += enabled_ns / counting;
		group->reading.running_ns += running_ns / counting;
	}
	return stopped;
}

bool group_gets_scheduled(struct group *group)
{
	group_enable(group, true);
	group_enable(group, false);
	group_read(group);
	return group->reading.running_ns >= group->reading.enabled_ns / 2;
}

void group_revive(struct group *group)
{
	size_t refused;

	array_each(cpu, group->cpus)
		if (!cpu->open && open_cpu(group, cpu, &refused) == 0 && group->enabled)
			ioctl(cpu->fds[0], PERF_EVENT_IOC_ENABLE, 0);
}
