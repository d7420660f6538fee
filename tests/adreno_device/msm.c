#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "device.h"

enum { MAX_VALUES = MAX_GROUPS * MAX_SLOTS };
/* Faults that come and go do so in cycles. */
enum { CYCLE_US = 300000, AWAKE_US = 150000 };

static struct {
	int fd; /* our end of it */
	pthread_t thread;
	uint64_t period_us, opened_us;
	unsigned count;
	const struct group *groups[MAX_VALUES];
	uint32_t countables[MAX_VALUES];
} stream = { -1 };

static atomic_uint suspends;

static bool has_closed(uint64_t wait_us)
{
	struct timespec wait = { (time_t)(wait_us / 1000000), (long)(wait_us % 1000000 * 1000) };

	return ppoll(&(struct pollfd){ stream.fd }, 1, &wait, NULL) > 0;
}

static void send_record(uint64_t us, uint32_t seqno)
{
	bool wiped = has_fault("suspend") || has_fault("collapse");
	uint64_t cycle = us / CYCLE_US, record[2 + MAX_VALUES] = { to_ticks(us), seqno };
	size_t size = 16 + 8 * stream.count, first = has_fault("split") ? 1 + seqno % size : size;

	/* A wiped counter starts lower; after a hang, the values say nothing, but may be higher. */
	for (unsigned i = 0; i < stream.count; i++)
		record[2 + i] = count_after(stream.groups[i], stream.countables[i],
					    wiped ? us % CYCLE_US : us) +
				(has_fault("hang") ? cycle << 36 : 0);
	if (has_fault("suspend"))
		record[0] = to_ticks(us % CYCLE_US);
	send(stream.fd, record, first, MSG_NOSIGNAL);
	if (first < size && !has_closed(500))
		send(stream.fd, (char *)record + first, size - first, MSG_NOSIGNAL);
}

/* Samples are stamped with the time when they were due, so rates are exact on a busy machine. */
static void *sample(void *unused)
{
	uint64_t cycle = stream.opened_us / CYCLE_US;
	uint32_t seqno = 0;

	for (uint64_t us = stream.opened_us + stream.period_us;; us += stream.period_us) {
		bool resting = us % CYCLE_US >= AWAKE_US;
		uint64_t now = now_us();

		if (has_closed(us > now ? us - now : 0))
			return NULL;
		if (has_fault("hang") && us / CYCLE_US != cycle)
			seqno = 0;
		cycle = us / CYCLE_US;
		if (has_fault("idle") || (resting && (has_fault("suspend") || has_fault("full")))) {
			suspends += seqno && has_fault("suspend");
			seqno = 0;
		} else {
			send_record(us, seqno++);
		}
	}
}

static const struct group *group_named(const char *name)
{
	for (unsigned i = 0; i < device.group_count; i++)
		if (strncmp(device.groups[i].name, name, 16) == 0 && strcmp(name, "GBIF") != 0)
			return &device.groups[i];
	return NULL;
}

static int add_groups(void *config)
{
	char *entry = AT(char *, config, 8);
	uint32_t seen = 0;
	int result = 0;

	stream.count = 0;
	for (uint32_t left = AT(uint32_t, config, 4); left--; entry += AT(uint32_t, config, 28)) {
		const struct group *group = group_named(entry);
		uint32_t count = AT(uint32_t, entry, 16), *countables = AT(uint32_t *, entry, 24);

		if (!group || seen >> (group - device.groups) & 1 || !count ||
		    count > group->slots || AT(uint32_t, entry, 20) || !countables)
			return -EINVAL;
		seen |= 1u << (group - device.groups);
		if (count > group->slots - group->held) {
			result = -E2BIG;
			if (AT(uint32_t, config, 0) & 2)
				AT(uint32_t, entry, 16) = group->slots - group->held;
		}
		for (uint32_t i = 0; i < count; i++) {
			stream.groups[stream.count] = group;
			stream.countables[stream.count++] = countables[i];
		}
	}
	return result;
}

static bool is_busy(void)
{
	if (stream.fd >= 0 && has_closed(0)) {
		pthread_join(stream.thread, NULL);
		close(stream.fd);
		stream.fd = -1;
	}
	return stream.fd >= 0 || has_fault("busy") || rival_is_first();
}

static int open_stream(void *config)
{
	uint32_t shift = AT(uint32_t, config, 24);
	uint64_t period = AT(uint64_t, config, 16);
	int ends[2], result;

	if (has_fault("denied"))
		return -EPERM;
	if (!AT(uint32_t, config, 4) || !AT(void *, config, 8) || period < 1000 || shift > 27 ||
	    !AT(uint32_t, config, 28))
		return -EINVAL;
	if (is_busy())
		return -EBUSY;
	if ((result = add_groups(config)) < 0)
		return result;
	if (1u << shift <= 16 + 8 * stream.count)
		return -EINVAL;
	if (has_fault("no_memory") && shift > 12)
		return -ENOMEM;
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
		return -errno;
	stream.fd = ends[1];
	stream.period_us = period / 1000;
	stream.opened_us = now_us();
	pthread_create(&stream.thread, NULL, sample, NULL);
	return ends[0];
}

static int configure(void *config)
{
	uint32_t flags = AT(uint32_t, config, 0);

	if (has_fault("shim"))
		return 0;
	if (has_fault("old_kernel") || flags & ~3u)
		return -EINVAL;
	if (has_fault("no_tables"))
		return -ENXIO;
	return flags & 1 ? open_stream(config) : 0;
}

static int get_param(void *param)
{
	uint32_t which = AT(uint32_t, param, 4);

	if (has_fault("no_gpu"))
		return -ENXIO;
	if (AT(uint32_t, param, 0) != 0x10 || AT(uint64_t, param, 16))
		return -EINVAL;
	if (which == 3)
		AT(uint64_t, param, 8) = device.chip_id;
	else if (which == 4)
		AT(uint64_t, param, 8) = 900000000;
	else if (which == 0xa)
		AT(uint64_t, param, 8) = suspends;
	else
		return -EINVAL;
	return 0;
}

int msm_ioctl(uint32_t request, void *argument)
{
	switch (request) {
	case 0xc0406400:
		strncpy(AT(char *, argument, 24), device.driver, AT(uint64_t, argument, 16));
		AT(uint64_t, argument, 16) = strlen(device.driver);
		return 0;
	case 0xc0186440:
		return get_param(argument);
	case 0x4020644e:
		return configure(argument);
	default:
		return -EINVAL;
	}
}
