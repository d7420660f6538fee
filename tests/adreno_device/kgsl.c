#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "device.h"

#define FREE 0xffffffff
#define BROKEN 0xfffffffe
enum { ALWAYSON = 0x1b, CYCLE_US = 300000 };

/* Another program's slots come first, and count 0, 1, 2... The rest are ours to get. */
static struct slot {
	unsigned users;
	uint32_t countable;
	uint64_t since_us;
} slots[MAX_GROUPS][MAX_SLOTS];
static bool holds_time;

static const struct group *group_numbered(uint32_t id)
{
	for (unsigned i = 0; i < device.group_count; i++)
		if (device.groups[i].kgsl_id == id)
			return &device.groups[i];
	return NULL;
}

static uint32_t countable_in(const struct group *group, unsigned index)
{
	const struct slot *slot = &slots[group - device.groups][index];

	if (index < group->held)
		return has_fault("broken") ? BROKEN : index;
	return slot->users ? slot->countable : FREE;
}

static struct slot *slot_counting(const struct group *group, uint32_t countable)
{
	for (unsigned i = group ? group->slots : 0; i--;)
		if (countable_in(group, i) == countable)
			return &slots[group - device.groups][i];
	return NULL;
}

static int get(uint32_t id, uint32_t countable)
{
	const struct group *group = group_numbered(id);
	struct slot *slot = slot_counting(group, countable);

	if (id == ALWAYSON && countable == 0) {
		holds_time = true;
		return 0;
	}
	if (!group)
		return -EINVAL;
	if (!slot) {
		slot = slot_counting(group, FREE);
		if (!slot || rival_is_first())
			return -EBUSY;
		*slot = (struct slot){ 0, countable, now_us() };
	}
	slot->users++;
	return 0;
}

static int put(uint32_t id, uint32_t countable)
{
	struct slot *slot = slot_counting(group_numbered(id), countable);

	if (!slot || !slot->users)
		return -ENODEV;
	slot->users--;
	return 0;
}

static int query(void *request)
{
	const struct group *group = group_numbered(AT(uint32_t, request, 0));
	uint32_t *countables = AT(uint32_t *, request, 8);

	if (!group)
		return -EINVAL;
	for (unsigned i = 0; countables && i < group->slots && i < AT(uint32_t, request, 16); i++)
		countables[i] = countable_in(group, i);
	AT(uint32_t, request, 20) = group->slots;
	return 0;
}

static bool is_switched_on(void)
{
	int fd = open(device.kgsl_switch, O_RDONLY | O_CLOEXEC);
	char state = '1';

	if (fd >= 0) {
		if (read(fd, &state, 1) != 1)
			state = '0';
		close(fd);
	}
	return state == '1' && !has_fault("denied");
}

static uint64_t value_of(uint32_t id, uint32_t countable, uint64_t us)
{
	const struct group *group = group_numbered(id);
	const struct slot *slot = slot_counting(group, countable);

	if (id == ALWAYSON && holds_time)
		return has_fault("stopped_clock") ? 1 : to_ticks(us);
	if (!slot)
		return 0;
	return count_after(group, countable,
			   has_fault("collapse") ? us % CYCLE_US : us - slot->since_us);
}

static int read_entries(void *request)
{
	uint32_t count = AT(uint32_t, request, 8);
	char *entry = AT(char *, request, 0);
	uint64_t us = now_us();

	if (!is_switched_on())
		return -EPERM;
	if (!count || count > 100)
		return -EINVAL;
	for (; count--; entry += 16)
		AT(uint64_t, entry, 8) =
			value_of(AT(uint32_t, entry, 0), AT(uint32_t, entry, 4), us);
	return 0;
}

int kgsl_ioctl(uint32_t request, void *argument)
{
	switch (request) {
	case 0xc0180902:
		if (AT(uint32_t, argument, 0) != 1 || AT(uint64_t, argument, 16) != 40)
			return -EINVAL;
		AT(uint32_t, AT(void *, argument, 8), 4) = device.chip_id;
		return 0;
	case 0xc0140938:
		return get(AT(uint32_t, argument, 0), AT(uint32_t, argument, 4));
	case 0x40100939:
		return put(AT(uint32_t, argument, 0), AT(uint32_t, argument, 4));
	case 0xc020093a:
		return query(argument);
	case 0xc018093b:
		return read_entries(argument);
	default:
		return -ENOTTY;
	}
}
