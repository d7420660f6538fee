#include "source/mali_video/layout.h"
#include "source/mali_video/mali_video.h"

enum { FLAG_JOINED_LATE = 1 };
enum { FLAG_AGGREGATE = 1 };

/* Where a series keeps each string that a layout stores, in the stored order. */
static const size_t string_offsets[] = {
	offsetof(struct series, name),
	offsetof(struct series, description),
	offsetof(struct series, unit),
	offsetof(struct series, quantity),
	offsetof(struct series, engine),
	offsetof(struct series, hints.title),
	offsetof(struct series, hints.rendering),
	offsetof(struct series, hints.composition),
	offsetof(struct series, hints.display),
};

static const char **string_of(struct series *series, size_t index)
{
	return (const char **)(void *)((char *)series + string_offsets[index]);
}

static void write_counter(struct buffer *bytes, enum mali_counter counter, struct series series)
{
	buffer_put_u32(bytes, counter);
	buffer_put_u32(bytes, series.aggregate ? FLAG_AGGREGATE : 0);
	buffer_put_u32(bytes, series.hints.colour);
	for (size_t i = 0; i < ARRAY_SIZE(string_offsets); i++)
		buffer_put_sized(bytes, text_of(*string_of(&series, i) ?: ""));
}

struct stream mali_layout_stream(const struct mali_layout *layout, const char *clock,
				 struct buffer *bytes)
{
	buffer_put_u32(bytes, layout->driver);
	buffer_put_u32(bytes, layout->joined_late ? FLAG_JOINED_LATE : 0);
	for (enum mali_counter counter = 0; counter < MALI_COUNTER_COUNT; counter++)
		if (layout->counters[counter].name)
			write_counter(bytes, counter, layout->counters[counter]);
	return (struct stream){ .source = MALI_VIDEO_NAME,
				.encoding = MALI_VIDEO_ENCODING,
				.name = layout->driver == DRIVER_MV500 ? "mv500" : "mvx",
				.clock = clock,
				.layout = buffer_text(bytes) };
}

bool mali_layout_read(struct mali_layout *layout, struct text bytes, const struct outlet *outlet)
{
	struct cursor cursor = { bytes };

	layout->driver = cursor_u32(&cursor);
	layout->joined_late = cursor_u32(&cursor) & FLAG_JOINED_LATE;
	while (cursor.rest.size) {
		uint32_t counter = cursor_u32(&cursor);
		struct series series = { .aggregate = cursor_u32(&cursor) & FLAG_AGGREGATE };

		series.hints.colour = cursor_u32(&cursor);
		for (size_t i = 0; i < ARRAY_SIZE(string_offsets); i++) {
			struct text string = cursor_sized(&cursor);

			*string_of(&series, i) = string.size ? outlet_intern(outlet, string) : NULL;
		}
		if (counter < MALI_COUNTER_COUNT && !cursor.overrun)
			layout->counters[counter] = series;
	}
	return !cursor.overrun;
}
