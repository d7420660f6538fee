#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>

#include "base/units.h"

static PRINTF_LIKE(1) struct formatted formatted(const char *format, ...)
{
	struct formatted result;
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(result.text, sizeof(result.text), format, arguments);
	va_end(arguments);
	return result;
}

/* Decimals that give three significant digits. */
static int decimals_for(double value)
{
	return fabs(value) < 9.995 ? 2 : fabs(value) < 99.95 ? 1 : 0;
}

struct formatted format_duration(double ns)
{
	static const char *const units[] = { "ns", "us", "ms", "s" };
	size_t unit = 0;

	if (!isfinite(ns))
		return formatted("-");
	for (; fabs(ns) >= 999.5 && unit + 1 < ARRAY_SIZE(units); unit++)
		ns /= 1000;
	return formatted("%.*f %s", unit ? decimals_for(ns) : 0, ns, units[unit]);
}

struct formatted format_moment(int64_t ns)
{
	return ns == INT64_MIN ? formatted("-") : formatted("%.3f s", (double)ns / NS_PER_S);
}

struct formatted format_count(uint64_t count)
{
	struct formatted digits = formatted("%" PRIu64, count), grouped = { { 0 } };
	size_t length = strlen(digits.text), used = 0;

	for (size_t i = 0; i < length; i++) {
		if (i && (length - i) % 3 == 0)
			grouped.text[used++] = ',';
		grouped.text[used++] = digits.text[i];
	}
	return grouped;
}

static bool is_one_of(const char *unit, const char *const *names)
{
	for (; *names; names++)
		if (strcmp(unit, *names) == 0)
			return true;
	return false;
}

static struct formatted format_with_prefix(double value, const char *symbol, const char *per)
{
	static const char *const prefixes[] = { "u", "m", "", "k", "M", "G", "T", "P" };
	size_t prefix = 2;

	for (; fabs(value) >= 999.5 && prefix + 1 < ARRAY_SIZE(prefixes); prefix++)
		value /= 1000;
	for (; value && fabs(value) < 1 && prefix && strchr("WVAJ", *symbol); prefix--)
		value *= 1000;
	return formatted("%.*f %s%s%s", value ? decimals_for(value) : 0, value, prefixes[prefix],
			 symbol, per);
}

struct formatted format_quantity(double value, const char *unit)
{
	static const char *const prefixed[] = { "Hz", "W", "V", "A", "J", NULL };
	const char *gap;

	unit = empty_if_null(unit);
	gap = *unit && *unit != '/' ? " " : "";
	if (!isfinite(value))
		return formatted("-");
	if (text_is(text_of(unit), "bytes") || text_is(text_of(unit), "bytes/s"))
		return format_with_prefix(value, "B", unit + strlen("bytes"));
	if (is_one_of(unit, prefixed))
		return format_with_prefix(value, unit, "");
	if (strcmp(unit, "ns") == 0 || strcmp(unit, "s") == 0)
		return format_duration(*unit == 's' ? value * NS_PER_S : value);
	if (strcmp(unit, "%") == 0 && fabs(value) < 1e15)
		return formatted("%.1f%%", value);
	if (strcmp(unit, "C") == 0 && fabs(value) < 1e15)
		return formatted("%.1f C", value);
	if (fabs(value) >= 1e15 || (value && fabs(value) < 0.1))
		return formatted("%.3g%s%s", value, gap, unit);
	if (value == 1 && text_ends(text_of(unit), "s") && !strchr(unit, '/') && strlen(unit) > 3)
		return formatted("1 %.*s", (int)strlen(unit) - 1 - text_ends(text_of(unit), "hes"),
				 unit);
	if (fabs(value) >= 1000 || value == rint(value))
		return formatted("%s%s%s%s", value < 0 ? "-" : "",
				 format_count(llrint(fabs(value))).text, gap, unit);
	return formatted("%.*f%s%s", decimals_for(value), value, gap, unit);
}

bool parse_duration(struct text text, int64_t bare_unit_ns, int64_t *ns)
{
	const struct {
		const char *name;
		int64_t ns;
	} units[] = {
		{ "", bare_unit_ns },	  { "ns", 1 },	     { "us", NS_PER_US },
		{ "ms", NS_PER_MS },	  { "s", NS_PER_S }, { "m", 60 * NS_PER_S },
		{ "h", 3600 * NS_PER_S },
	};
	double value;

	if (!text_take_real(&text, &value) || value < 0)
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(units); i++) {
		if (text_is(text_trim(text), units[i].name) && value * units[i].ns < 1e18) {
			*ns = llround(value * units[i].ns);
			return true;
		}
	}
	return false;
}
