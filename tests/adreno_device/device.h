/*
 * Preloaded into the program, this plays an Adreno GPU with invented counts. The device node is a
 * text file that tests/adreno.py writes. Numbers and offsets are spelled out for a 64-bit machine,
 * so that nothing is shared with the program's own header.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define AT(type, base, offset) (*(type *)((char *)(base) + (offset)))

enum { MAX_GROUPS = 32, MAX_SLOTS = 64 };

struct group {
	char name[16];
	unsigned kgsl_id;
	unsigned slots; /* usable ones */
	unsigned held;	/* by another program */
};

struct device {
	char driver[16];
	char fault[32];
	char kgsl_switch[1024];
	uint64_t chip_id;
	struct group groups[MAX_GROUPS];
	unsigned group_count;
};

extern struct device device;

bool has_fault(const char *name);
/* Under the fault "rival", two requests for counters fail, once measuring is under way. */
bool rival_is_first(void);
/* Since the first ioctl. */
uint64_t now_us(void);
uint64_t to_ticks(uint64_t us);
/* Each countable rises at a rate of its own, from far above 32 bits. */
uint64_t count_after(const struct group *group, uint32_t countable, uint64_t us);

/* Each returns the result, or a negated errno. */
int msm_ioctl(uint32_t request, void *argument);
int kgsl_ioctl(uint32_t request, void *argument);
