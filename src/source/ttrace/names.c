#include <stdio.h>

#include "source/ttrace/names.h"

enum name_kind { NAME_GROUP, NAME_CLASS, NAME_TOKEN };

static uint32_t key_of(enum name_kind kind, uint8_t group, uint16_t number)
{
	return (uint32_t)kind << 24 | (uint32_t)group << 16 | number;
}

static void write_table(const struct catalog *catalog, const char *table, uint32_t first_key,
			struct buffer *layout)
{
	uint64_t highest = catalog_highest_symbol(catalog, table);

	for (uint32_t number = 0; number <= MIN(highest, UINT16_MAX); number++) {
		const char *name = catalog_symbol(catalog, table, number);

		if (name) {
			buffer_put_u32(layout, first_key | number);
			buffer_put_sized(layout, text_of(name));
		}
	}
}

void names_write(const struct catalog *catalog, struct buffer *layout)
{
	write_table(catalog, "ttrace.group", key_of(NAME_GROUP, 0, 0), layout);
	write_table(catalog, "ttrace.class", key_of(NAME_CLASS, 0, 0), layout);
	for (unsigned group = 0; group < GROUP_PADDING; group++) {
		char table[32];

		snprintf(table, sizeof(table), "ttrace.token.%u", group);
		write_table(catalog, table, key_of(NAME_TOKEN, group, 0), layout);
	}
}

bool names_read(struct names *names, struct text layout, const struct outlet *outlet)
{
	struct cursor cursor = { layout };

	while (cursor.rest.size) {
		uint32_t key = cursor_u32(&cursor);
		const char *name = outlet_intern(outlet, cursor_sized(&cursor));

		hmput(names->by_key, key, name);
	}
	return !cursor.overrun;
}

void names_free(struct names *names)
{
	hmfree(names->by_key);
}

static const char *find(struct names *names, uint32_t key)
{
	return hmget(names->by_key, key);
}

const char *names_group(struct names *names, const struct ring_item *item)
{
	return find(names, key_of(NAME_GROUP, 0, item->group));
}

const char *names_class(struct names *names, const struct ring_item *item)
{
	return find(names, key_of(NAME_CLASS, 0, item->class));
}

const char *names_token(struct names *names, const struct ring_item *item)
{
	return find(names, key_of(NAME_TOKEN, item->group, item->token));
}

const char *names_label(struct names *names, const struct outlet *outlet,
			const struct ring_item *item, const char *suffix)
{
	const char *group = names_group(names, item), *token = names_token(names, item);
	char group_number[8], token_number[8], label[REGISTRY_MAX_NAME_SIZE];

	snprintf(group_number, sizeof(group_number), "%u", item->group);
	snprintf(token_number, sizeof(token_number), "%u", item->token);
	snprintf(label, sizeof(label), "%s.%s%s", group ? group : group_number,
		 token ? token : token_number, suffix);
	return outlet_intern(outlet, text_of(label));
}
