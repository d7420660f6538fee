#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "device.h"

struct device device;
static uint64_t start_us;

bool has_fault(const char *name)
{
	return strcmp(device.fault, name) == 0;
}

bool rival_is_first(void)
{
	static unsigned requests;

	return has_fault("rival") && requests++ / 2 == 3;
}

uint64_t now_us(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * UINT64_C(1000000) + now.tv_nsec / 1000 - start_us;
}

uint64_t to_ticks(uint64_t us)
{
	return UINT64_C(77000000000) + us * 96 / 5;
}

uint64_t count_after(const struct group *group, uint32_t countable, uint64_t us)
{
	uint64_t rate = countable;

	for (const char *c = group->name; *c; c++)
		rate += (unsigned char)*c;
	return (UINT64_C(1) << 40) + rate * us;
}

static void parse(const char *text)
{
	struct group *group = device.groups;
	int used = 0;

	sscanf(text, "%*s %*s %15s %31s %" SCNx64 " %1023[^\n]%n", device.driver, device.fault,
	       &device.chip_id, device.kgsl_switch, &used);
	for (text += used; sscanf(text, "%15s %u %u %u%n", group->name, &group->kgsl_id,
				  &group->slots, &group->held, &used) == 4;
	     text += used)
		group++;
	device.group_count = group - device.groups;
	start_us = now_us();
}

__attribute__((visibility("default"))) int ioctl(int fd, unsigned long request, ...)
{
	char text[4096] = "";
	va_list arguments;
	void *argument;
	int result;

	va_start(arguments, request);
	argument = va_arg(arguments, void *);
	va_end(arguments);
	if (!strchr("d\t", (int)_IOC_TYPE(request)) || pread(fd, text, sizeof(text) - 1, 0) <= 0 ||
	    strncmp(text, "simulated Adreno ", 17) != 0)
		return (int)syscall(SYS_ioctl, fd, request, argument);
	if (!start_us)
		parse(text);
	result = (strcmp(device.driver, "kgsl") ? msm_ioctl : kgsl_ioctl)(request, argument);
	if (result >= 0)
		return result;
	errno = -result;
	return -1;
}
