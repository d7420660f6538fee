/* Prints the ns that one event costs its thread: with socscope, with LTTng, and its clock alone. */
#include <stdio.h>
#include <time.h>

#define LTTNG_UST_TRACEPOINT_CREATE_PROBES
#define LTTNG_UST_TRACEPOINT_DEFINE
#include "lttng_frame.h"

#include "bench_events.h"

enum { ROUNDS = 25, EVENTS = 200000 };

static void with_socscope(void)
{
	for (uint32_t i = 0; i < EVENTS; i++)
		bench_emit_frame(1, i, i * UINT64_C(4096));
}

static void with_lttng(void)
{
	for (uint32_t i = 0; i < EVENTS; i++)
		lttng_ust_tracepoint(bench, frame, 1, i, i * UINT64_C(4096));
}

static void clock_alone(void)
{
	struct timespec now;

	for (uint32_t i = 0; i < EVENTS; i++)
		clock_gettime(CLOCK_MONOTONIC, &now);
}

static double cpu_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return now.tv_sec * 1e9 + now.tv_nsec;
}

/* The ways take turns, so that all meet the same machine. */
int main(void)
{
	void (*const ways[])(void) = { with_socscope, with_lttng, clock_alone };

	if (!lttng_ust_tracepoint_enabled(bench, frame)) {
		fputs("no LTTng session has enabled bench:frame\n", stderr);
		return 1;
	}
	for (int round = 0; round < ROUNDS; round++) {
		for (int way = 0; way < 3; way++) {
			double began_ns = cpu_ns();

			ways[way]();
			printf("%.2f%c", (cpu_ns() - began_ns) / EVENTS, way < 2 ? ' ' : '\n');
		}
	}
	return 0;
}
