#include "source/fdinfo/usage.h"

/* Longer prefixes come before those that they start with. */
static const struct {
	const char *prefix;
	enum usage_key key;
} keys[] = {
	{ "engine-capacity-", USAGE_CAPACITY },
	{ "engine-", USAGE_BUSY_NS },
	{ "cycles-", USAGE_CYCLES },
	{ "total-cycles-", USAGE_TOTAL_CYCLES },
	{ "maxfreq-", USAGE_MAX_HZ },
	{ "curfreq-", USAGE_HZ },
	{ "resident-", USAGE_RESIDENT },
	{ "memory-", USAGE_RESIDENT },
	{ "total-", USAGE_ALLOCATED },
	{ "shared-", USAGE_SHARED },
};

static const struct {
	const char *name;
	uint32_t factor;
} units[] = {
	{ "", 1 },	    { "ns", 1 },    { "Hz", 1 },   { "KHz", 1000 }, { "kHz", 1000 },
	{ "MHz", 1000000 }, { "KiB", KIB }, { "kB", KIB }, { "MiB", MIB },  { "GiB", 1024 * MIB },
};

static bool parse_value(struct text text, uint64_t *value)
{
	if (!text_take_u64(&text, 10, value))
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(units); i++)
		if (text_is(text_trim(text), units[i].name))
			return !__builtin_mul_overflow(*value, units[i].factor, value);
	return false;
}

static bool set_value(struct usage *usage, struct text name, enum usage_key key, struct text text)
{
	struct usage_part *part = usage->parts;
	uint64_t value;

	while (part < usage->parts + usage->part_count && !text_same(part->name, name))
		part++;
	if (part == usage->parts + USAGE_MAX_PARTS || !parse_value(text, &value))
		return false;
	if (part == usage->parts + usage->part_count) {
		*part = (struct usage_part){ name };
		usage->part_count++;
	}
	part->has[key] = true;
	part->values[key] = value;
	return true;
}

static bool take_line(struct usage *usage, struct text key, struct text value)
{
	if (text_is(key, "driver"))
		usage->driver = value;
	else if (text_is(key, "client-id"))
		usage->client_id = value;
	else if (text_is(key, "pdev"))
		usage->pci_address = value;
	for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
		if (text_take(&key, keys[i].prefix))
			return set_value(usage, key, keys[i].key, value);
	return true;
}

size_t usage_parse(struct text text, struct usage *usage)
{
	struct text line, key;
	size_t bad = 0;

	usage->driver = usage->client_id = usage->pci_address = text_of("");
	usage->part_count = 0;
	text = text_without_bom(text);
	while (text_take_line(&text, &line))
		if (text_take(&line, "drm-") && text_take_until(&line, ':', &key))
			bad += !take_line(usage, key, text_trim(line));
	return bad;
}
