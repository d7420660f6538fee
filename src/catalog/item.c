#include <fnmatch.h>
#include <math.h>

#include "catalog/item.h"

const char *attribute_value(const struct attribute *attributes, const char *key)
{
	for (const struct attribute *each = attributes; each && each->key; each++)
		if (strcmp(each->key, key) == 0)
			return each->value;
	return NULL;
}

const char *item_attribute(const struct item *item, const char *key)
{
	return attribute_value(item->attributes, key);
}

bool item_is_from(const struct item *item, const char *source)
{
	return same_string(item->source, source);
}

bool item_matches(const struct item *item, const char *glob)
{
	struct text rest = text_of(empty_if_null(item->metric_groups)), group;
	char name[128];

	while (text_take_until(&rest, ';', &group))
		if (fnmatch(glob, text_copy(group, name, sizeof(name)), FNM_CASEFOLD) == 0)
			return true;
	return fnmatch(glob, item->name, FNM_CASEFOLD) == 0;
}

void item_set_reason(struct item *item, const char *reason)
{
	item->availability = reason ? UNAVAILABLE : AVAILABLE;
	item->reason = reason;
}

/* Drivers print a scale such as 2^-20 with as few as six digits. Returns 0 if it is near none. */
static double as_power_of_two(double scale)
{
	double power = exp2(round(log2(scale)));

	return fabs(scale / power - 1) < 1e-5 ? power : 0;
}

/*
 * "KB" and "MB" may count in 1000s or 1024s. A scale that is a power of two means 1024s. With no
 * scale, only "K" does.
 */
static bool counts_in_1024s(char prefix, double scale)
{
	return scale == 1 ? prefix == 'K' : as_power_of_two(scale) > 0;
}

static const char *byte_unit(const char *unit, double *scale)
{
	static const char prefixes[] = "KMGT";
	const char *prefix = strchr(prefixes, *unit == 'k' ? 'K' : *unit);
	struct text rest = text_of(unit + !!prefix);
	bool binary = prefix && (text_take(&rest, "i") || counts_in_1024s(*unit, *scale));

	if (!text_take(&rest, "Bytes") && !text_take(&rest, "bytes") && !text_take(&rest, "B"))
		return unit;
	if (rest.size && !text_is(rest, "/s") && !text_is(rest, "/sec"))
		return unit;
	if (binary && as_power_of_two(*scale) > 0)
		*scale = as_power_of_two(*scale);
	if (prefix)
		*scale *= pow(binary ? 1024 : 1000, prefix - prefixes + 1);
	return rest.size ? "bytes/s" : "bytes";
}

const char *base_unit(const char *unit, double *scale)
{
	static const struct {
		const char *unit, *base;
		double factor;
	} units[] = {
		{ "kHz", "Hz", 1e3 },  { "MHz", "Hz", 1e6 }, { "GHz", "Hz", 1e9 },
		{ "us", "ns", 1e3 },   { "ms", "ns", 1e6 },  { "msec", "ns", 1e6 },
		{ "s", "ns", 1e9 },    { "uW", "W", 1e-6 },  { "mW", "W", 1e-3 },
		{ "uV", "V", 1e-6 },   { "mV", "V", 1e-3 },  { "mA", "A", 1e-3 },
		{ "Joules", "J", 1 },  { "mJ", "J", 1e-3 },  { "uJ", "J", 1e-6 },
		{ "\u00b0C", "C", 1 },
	};

	if (!unit || !*unit)
		return NULL;
	if (text_starts(text_of(unit), "percent"))
		return "%";
	for (size_t i = 0; i < ARRAY_SIZE(units); i++) {
		if (strcmp(units[i].unit, unit) == 0) {
			*scale *= units[i].factor;
			return units[i].base;
		}
	}
	return byte_unit(unit, scale);
}
