/*
 * Preloaded into the program, this answers the ioctls of panfrost and kbase on the file that
 * tests/mali_gpu.py writes. Numbers and offsets are spelt out, so that it shares no mistake with
 * the program's header.
 */
#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum { FRONT_END, TILER, MEMORY, CORE, BLOCKS, FIRMWARE = BLOCKS, WORDS = 128 };
enum { RING_SIZE = 1 << 18, ITEM_SIZE = 56, FIRST_VALUES = 8192, RUBBISH = 0x12345678 };

static struct {
	char driver[16], fault[16], switch_path[1024];
	unsigned major, minor, slices;
	uint64_t id, cores;
	unsigned rates[BLOCKS][WORDS]; /* of each instance, for each microsecond */
} gpu;

static struct {
	int fd;
	bool has_version, started, stuck;
	unsigned samples, taken, put;
	uint64_t enabled[BLOCKS][2];
	uint64_t end_us, length_us;
} reader = { -1 };

static uint64_t get(const void *base, size_t offset, size_t size)
{
	uint64_t value = 0;

	memcpy(&value, (const char *)base + offset, size);
	return value;
}

static void set(void *base, size_t offset, size_t size, uint64_t value)
{
	memcpy((char *)base + offset, &value, size);
}

static bool is(const char *string, const char *other)
{
	return strcmp(string, other) == 0;
}

/* A fault strikes once, at the sample after the baseline. */
static bool strikes(const char *fault)
{
	return is(gpu.fault, fault) && reader.samples == 2;
}

static void advance(void)
{
	struct timespec now;
	uint64_t now_us;

	clock_gettime(CLOCK_MONOTONIC_RAW, &now);
	now_us = now.tv_sec * UINT64_C(1000000) + now.tv_nsec / 1000;
	reader.length_us = now_us - reader.end_us;
	reader.end_us = now_us;
}

static void fill_block(char *out, unsigned block, unsigned words, size_t size)
{
	for (unsigned word = 0; word < words; word++) {
		uint64_t count = strikes("saturated") ? UINT32_MAX
						      : gpu.rates[block][word] * reader.length_us;

		set(out, word * size, size,
		    reader.enabled[block][word / 64] >> word % 64 & 1 ? count : 0);
	}
}

static size_t raw_size(void)
{
	return (size_t)256 * (2 + gpu.slices + 64 - __builtin_clzll(gpu.cores));
}

static void fill_raw(char *out)
{
	for (size_t at = 0; at < raw_size(); at += 4)
		set(out, at, 4, RUBBISH);
	for (size_t i = 0; i < raw_size() / 256; i++)
		if (i < 2 + gpu.slices)
			fill_block(out + 256 * i, i < 2 ? i : MEMORY, 64, 4);
		else if (gpu.cores >> (i - 2 - gpu.slices) & 1)
			fill_block(out + 256 * i, CORE, 64, 4);
}

static bool is_switched_on(void)
{
	FILE *file = fopen(gpu.switch_path, "re");
	bool on = file && fgetc(file) == 'Y';

	if (file)
		fclose(file);
	return on;
}

static int panfrost(unsigned long request, void *argument)
{
	const uint64_t params[12] = {
		gpu.id >> 16, [2] = gpu.cores, [8] = 0x07110206, [11] = (gpu.slices - 1) << 8 | 1
	};

	if (request == 0xc0106444) {
		set(argument, 8, 8, params[get(argument, 0, 4)]);
		return 0;
	}
	if (!is_switched_on())
		return -ENOSYS;
	if (request == 0x40086446 && get(argument, 0, 8) == 1) {
		memset(reader.enabled, 0xff, sizeof(reader.enabled));
		reader.started = !is(gpu.fault, "rival");
		reader.stuck = false;
		advance();
		return reader.started ? 0 : -EBUSY;
	}
	if (request != 0x40086447 || !reader.started)
		return -EINVAL;
	reader.samples++;
	reader.stuck |= strikes("reset");
	if (reader.stuck)
		return -ETIMEDOUT;
	advance();
	fill_raw(*(char **)argument);
	return 0;
}

static int put_properties(char *out)
{
	const uint64_t properties[][3] = {
		{ 1, 2, 7 },	      { 15, 0, gpu.slices }, { 2, 1, 0 },
		{ 25, 3, gpu.cores }, { 29, 2, 0x07110206 }, { 55, 3, gpu.id },
	};
	size_t at = 0;

	for (size_t i = 0; i < sizeof(properties) / sizeof(*properties); i++) {
		set(out, at, 4, properties[i][0] << 2 | properties[i][1]);
		set(out, at + 4, 1 << properties[i][1], properties[i][2]);
		at += 4 + (1 << properties[i][1]);
	}
	return (int)at;
}

static int new_reader(void)
{
	reader.fd = memfd_create("ring", MFD_CLOEXEC);
	reader.taken = reader.put = 0;
	advance();
	return ftruncate(reader.fd, RING_SIZE) < 0 ? -errno : reader.fd;
}

static int set_vinstr_up(const void *argument)
{
	static const size_t offsets[BLOCKS] = { 4, 12, 16, 8 };

	memset(reader.enabled, 0, sizeof(reader.enabled));
	for (unsigned block = 0; block < BLOCKS; block++)
		for (unsigned word = 0; word < 64; word++)
			reader.enabled[block][0] |=
				(get(argument, offsets[block], 4) >> word / 4 & 1) << word;
	return __builtin_popcountll(get(argument, 0, 4)) == 1 ? new_reader() : -EINVAL;
}

static int set_kinstr_up(void *argument)
{
	const char *item = *(const char **)(void *)((char *)argument + 8);
	size_t count = get(argument, 0, 4);
	bool manual = false;

	if (get(argument, 4, 4) != 32 || get(item, 32 * (count - 1), 4))
		return -EINVAL;
	memset(reader.enabled, 0, sizeof(reader.enabled));
	for (; --count; item += 32)
		if (get(item, 0, 4) == 0x1000)
			manual = get(item, 8, 1) == 0;
		else if (get(item, 0, 4) == 0x1001 && get(item, 8, 2) < BLOCKS)
			memcpy(reader.enabled[get(item, 8, 1)], item + 16, 16);
		else
			return -EINVAL;
	set(argument, 0, 4, ITEM_SIZE);
	set(argument, 4, 4, RING_SIZE);
	reader.started = false;
	return manual ? new_reader() : -EINVAL;
}

static int kbase(unsigned long request, void *argument)
{
	unsigned version = gpu.major * 100 + gpu.minor;
	bool csf = gpu.major == 1;

	if (request == (csf ? 0xc0048034 : 0xc0048000) && gpu.major != 10) {
		set(argument, 0, 4, gpu.minor << 16 | gpu.major);
		reader.has_version = true;
		return 0;
	}
	if (!reader.has_version)
		return -EPERM;
	if (request == 0x40048001)
		return get(argument, 0, 4) == 2 ? 0 : -EINVAL;
	if (request == 0x40108003 && get(argument, 8, 4) >= 64)
		return put_properties(*(char **)argument);
	if (request == 0x40148008 && version < (csf ? 121 : 1140))
		return set_vinstr_up(argument);
	if (request == 0xc0108039 && version >= (csf ? 110 : 1134))
		return set_kinstr_up(argument);
	return -ENOTTY;
}

static char *put_block(char *ring, char *item, unsigned block, size_t *values)
{
	set(item, 0, 2, 0x2002);
	set(item, 8, 1, block);
	set(item, 16, 4, *values);
	if (block == FIRMWARE)
		memset(ring + *values, 1, (size_t)WORDS * 8);
	else
		fill_block(ring + *values, block, WORDS, 8);
	*values += (size_t)WORDS * 8;
	return item + ITEM_SIZE;
}

static void fill_kinstr(char *ring, char *item)
{
	const unsigned instances[] = { 1, 1, gpu.slices, __builtin_popcountll(gpu.cores), 1 };
	size_t values = FIRST_VALUES;

	set(item, 0, 2, 0x2000);
	set(item, 16, 8, reader.end_us * 1000);
	set(item, 40, 4, strikes("reset") << 30);
	set(item + ITEM_SIZE, 0, 2, 0x2001);
	item += (size_t)2 * ITEM_SIZE;
	for (unsigned block = 0; block <= FIRMWARE; block++)
		for (unsigned i = 0; i < instances[block]; i++)
			item = put_block(ring, item, block, &values);
}

/* Samples lie at two places in turn, and the other place is wiped. */
static int take_sample(bool kinstr)
{
	static char ring[RING_SIZE];

	if (reader.taken != reader.put)
		return -EBUSY;
	reader.samples++;
	reader.taken++;
	advance();
	memset(ring, 0, sizeof(ring));
	if (kinstr)
		fill_kinstr(ring, ring + (size_t)(reader.taken % 2) * 1024);
	else
		fill_raw(ring + reader.taken % 2 * raw_size());
	return pwrite(reader.fd, ring, sizeof(ring), 0) < 0 ? -errno : 0;
}

static int read_ring(unsigned long request, void *argument)
{
	switch (request) {
	case 0x8004be01:
		set(argument, 0, 4, raw_size());
		return 0;
	case 0x4004be10:
		return take_sample(false);
	case 0x4010bf00:
		reader.started |= get(argument, 0, 2) == 1;
		return !reader.started ? -EINVAL : get(argument, 0, 2) == 3 ? take_sample(true) : 0;
	case 0x8010be20:
		set(argument, 0, 8, reader.end_us * 1000);
		set(argument, 12, 4, reader.taken % 2);
		return reader.taken == reader.put ? -EAGAIN : 0;
	case 0x8010bf01:
		set(argument, 8, 8, (size_t)(reader.taken % 2) * 1024);
		return reader.taken == reader.put ? -EINVAL : 0;
	case 0x4010be21:
	case 0x4010bf10:
		reader.put++;
		return 0;
	default:
		return -EINVAL;
	}
}

static bool is_device(int fd)
{
	static char text[8192];
	ssize_t size = pread(fd, text, sizeof(text) - 1, 0);
	const char *rest = text;
	int used = 0;

	text[size > 0 ? size : 0] = '\0';
	if (sscanf(text, "simulated Mali %15s %u.%u %" SCNx64 " %" SCNx64 " %u %15s %1023[^\n]%n",
		   gpu.driver, &gpu.major, &gpu.minor, &gpu.id, &gpu.cores, &gpu.slices, gpu.fault,
		   gpu.switch_path, &used) != 8)
		return false;
	for (unsigned i = 0; i < BLOCKS * WORDS; i++)
		sscanf(rest += used, "%u%n", &gpu.rates[i / WORDS][i % WORDS], &used);
	return true;
}

__attribute__((visibility("default"))) int ioctl(int fd, unsigned long request, ...)
{
	unsigned type = _IOC_TYPE(request);
	va_list arguments;
	void *argument;
	int result;

	va_start(arguments, request);
	argument = va_arg(arguments, void *);
	va_end(arguments);
	if ((type == 0xbe || type == 0xbf) && fd == reader.fd)
		result = read_ring(request, argument);
	else if ((type == 'd' || type == 0x80) && is_device(fd))
		result = (is(gpu.driver, "panfrost") ? panfrost : kbase)(request, argument);
	else
		return (int)syscall(SYS_ioctl, fd, request, argument);
	if (result >= 0)
		return result;
	errno = -result;
	return -1;
}
