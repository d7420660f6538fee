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

static bool scale_of_prefix(struct text prefix, double *scale)
{
	static const struct {
		const char *name;
		double scale;
	} prefixes[] = {
		{ "", 1 },	  { "n", 1e-9 },    { "u", 1e-6 },    { "\u00b5", 1e-6 },
		{ "m", 1e-3 },	  { "k", 1e3 },	    { "K", 1e3 },     { "M", 1e6 },
		{ "G", 1e9 },	  { "T", 1e12 },    { "Ki", 0x1p10 }, { "Mi", 0x1p20 },
		{ "Gi", 0x1p30 }, { "Ti", 0x1p40 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++) {
		if (text_is(prefix, prefixes[i].name)) {
			*scale = prefixes[i].scale;
			return true;
		}
	}
	return false;
}

bool parse_unit(struct text name, struct unit *unit)
{
	static const struct {
		const char *symbol;
		const char *base;
		double scale;
		double least_prefix; /* "5mB" is a slip, and "5m" may be minutes */
	} symbols[] = {
		{ "s", "s", 1, 0 },    { "sec", "s", 1, 0 },	 { "min", "s", 60, 1 },
		{ "h", "s", 3600, 1 }, { "B", "bytes", 1, 1 },	 { "bytes", "bytes", 1, 1 },
		{ "Hz", "Hz", 1, 1 },  { "W", "W", 1, 0 },	 { "V", "V", 1, 0 },
		{ "A", "A", 1, 0 },    { "J", "J", 1, 0 },	 { "C", "C", 1, 0 },
		{ "%", "%", 1, 1 },    { "percent", "%", 1, 1 }, { "fps", "fps", 1, 1 },
		{ "", "", 1, 1 },
	};
	bool per_second = text_ends(name, "/s");
	double scale;

	name.size -= per_second ? strlen("/s") : 0;
	for (size_t i = 0; i < ARRAY_SIZE(symbols); i++) {
		if (text_ends(name, symbols[i].symbol) &&
		    scale_of_prefix(text_head(name, name.size - strlen(symbols[i].symbol)),
				    &scale) &&
		    scale >= symbols[i].least_prefix) {
			*unit = (struct unit){ symbols[i].base, scale * symbols[i].scale,
					       per_second };
			return true;
		}
	}
	return false;
}

bool parse_duration(struct text text, int64_t bare_unit_ns, int64_t *ns)
{
	double value, unit_ns = bare_unit_ns;
	struct unit unit;

	if (!text_take_real(&text, &value) || value < 0)
		return false;
	text = text_trim(text);
	if (text.size) {
		if (!parse_unit(text_is(text, "m") ? text_of("min") : text, &unit) ||
		    strcmp(unit.base, "s") != 0 || unit.per_second)
			return false;
		unit_ns = round(unit.scale * NS_PER_S);
	}
	if (!unit_ns || value * unit_ns >= 1e18)
		return false;
	*ns = llround(value * unit_ns);
	return true;
}

bool parse_bytes(struct text text, double *bytes)
{
	static const char *const letters[] = { "K", "M", "G", "T" };

	if (!text_take_real(&text, bytes))
		return false;
	text = text_trim(text);
	for (size_t i = 0; i < ARRAY_SIZE(letters); i++) {
		struct text rest = text_after(text, 1);

		if (!text_starts_any_case(text, letters[i]))
			continue;
		*bytes *= pow(text_is_any_case(rest, "B") ? 1000 : 1024, i + 1);
		return !rest.size || text_is_any_case(rest, "B") || text_is_any_case(rest, "iB");
	}
	return !text.size || text_is_any_case(text, "B");
}
