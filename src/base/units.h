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

/* A number and ns, us, ms, s, m or h. With no unit it counts `bare_unit_ns`, unless that is 0. */
bool parse_duration(struct text text, int64_t bare_unit_ns, int64_t *ns);
/* A number of bytes, in any case. As for dd(1), "16M" and "16MiB" are binary and "16MB" decimal. */
bool parse_bytes(struct text text, double *bytes);

/* A unit as a multiple of a base unit, such as "bytes", "s" or "Hz"; "" for a plain number. */
struct unit {
	const char *base;
	double scale;
	bool per_second;
};

/* Knows what format_quantity() writes, binary multiples of bytes, and a bare k, M or G. */
bool parse_unit(struct text name, struct unit *unit);
