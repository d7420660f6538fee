/* Numbers as people read and type them. An unknown one, NAN, reads "-". */
#pragma once

#include "base/text.h"

/* Returned by value, so that a call can stand among printf's arguments. */
struct formatted {
	char text[64];
};

/* "850 ns", "12.4 ms", "4.88 s" */
struct formatted format_duration(double ns);
/* A place on the timeline: "1.250 s" */
struct formatted format_moment(int64_t ns);
/* "1,234,567" */
struct formatted format_count(uint64_t count);
/* A value in a base unit, with an SI prefix where one suits: "1.20 GB/s", "54.5 C", "37.0%" */
struct formatted format_quantity(double value, const char *unit);

static inline const char *plural(uint64_t count)
{
	return count == 1 ? "" : "s";
}

/* A number and one of ns, us, ms, s, m or h; with no unit it counts `bare_unit_ns`. */
bool parse_duration(struct text text, int64_t bare_unit_ns, int64_t *ns);
