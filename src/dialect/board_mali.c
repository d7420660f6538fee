/* A board file's "mali": where the counters of Mali GPUs lie. */
#include "dialect/board.h"
#include "dialect/mali.h"

/* Names count up from the first counter, or from the last NAME=NUMBER. */
static void read_words(struct description *file, json_t *json, const char **rows,
		       struct mali_word word)
{
	unsigned line = line_of_key(file, json, "words");
	uint64_t index = MALI_HEADER_WORDS, shift = member_unsigned(file, json, "shift", 0);
	char name[MALI_MAX_NAME + 2];

	for (; rows && *rows; rows++) {
		struct text rest = text_of(*rows), entry, stem = { 0 };

		while (text_take_word(&rest, &entry)) {
			text_take_until(&entry, '=', &stem);
			word.name = text_copy(stem, name, sizeof(name));
			if (entry.size && !text_to_u64(entry, &index))
				error_at(file, line, "the number of '%s' is not a number", name);
			mali_describe_word(file, line, word, index++, shift);
		}
	}
}

static void read_entry(struct description *file, json_t *json)
{
	struct text rest = text_of(empty_if_null(member_string(file, json, "gpus"))), gpu;
	const char **rows = member_strings(file, json, "words");
	char family[MALI_MAX_NAME + 2];
	struct mali_word word = { .family = family };

	word.block = member_choice(file, json, "block", MALI_BLOCK_NAMES, MALI_FRONT_END);
	for (size_t count = 0; text_take_word(&rest, &gpu); count++) {
		if (count == MALI_MAX_FAMILIES) {
			error_at(file, line_of_key(file, json, "gpus"),
				 "'gpus' has more than the limit of %d names", MALI_MAX_FAMILIES);
			return;
		}
		text_copy(gpu, family, sizeof(family));
		read_words(file, json, rows, word);
	}
}

void board_mali_load(struct description *file, json_t *section)
{
	read_objects(file, "mali", "block gpus words", "shift comment", read_entry);
}
