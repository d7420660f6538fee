/* The source's counters, as items of the catalog and as a stream's layout. */
#include <stdio.h>

#include "dialect/dialect.h"
#include "source/mali_video/debugfs.h"
#include "source/mali_video/mali_video.h"
#include "source/mali_video/meters.h"

#define SESSION_ITEM(name_, ...)                                                                   \
	{                                                                                          \
		.name = MALI_VIDEO_NAME ".session." name_, .source = MALI_VIDEO_NAME,              \
		.group = "Mali-V500", .engine = "VPU", __VA_ARGS__                                 \
	}

/* gator has no names for these. In the order of enum mali_counter. */
static const struct item session_items[] = {
	SESSION_ITEM("frame_buffers", .unit = "buffers",
		     .description = "Picture buffers that the firmware gave back to one session"),
	SESSION_ITEM("frames", .unit = "frames",
		     .description = "Frames that one session encoded or decoded"),
	SESSION_ITEM("bitstream", .unit = "bits",
		     .description = "Bitstream that one session took in or made"),
	SESSION_ITEM("read", .unit = "bytes", .quantity = "bandwidth", .aggregate = true,
		     .description = "Read over the bus for one session"),
	SESSION_ITEM("written", .unit = "bytes", .quantity = "bandwidth", .aggregate = true,
		     .description = "Written over the bus for one session"),
};

static int load_items(struct catalog *catalog, struct error *error)
{
	for (size_t i = 0; i < ARRAY_SIZE(session_items); i++)
		catalog_add(catalog, &session_items[i]);
	return dialect_load_builtin(catalog, "mali-video", error);
}

static struct item *item_of(const struct catalog *catalog, enum mali_counter counter)
{
	char name[32];

	if (counter >= FIRST_SESSION_COUNTER)
		return catalog_find(catalog, session_items[counter - FIRST_SESSION_COUNTER].name,
				    NULL);
	if (counter >= ACT_PARSE)
		snprintf(name, sizeof(name), "ARM_Mali-V500_act%d", counter - ACT_PARSE);
	else if (counter >= EVN_SESSION_STARTED)
		snprintf(name, sizeof(name), "ARM_Mali-V500_evn%d", counter - EVN_SESSION_STARTED);
	else
		snprintf(name, sizeof(name), "ARM_Mali-V500_cnt%d", counter);
	return catalog_find(catalog, name, NULL);
}

int mali_video_survey(const struct context *context, struct error *error)
{
	const struct log_home *home = log_home_find(&context->root);
	unsigned signs = home ? log_home_signs(&context->root, home) : 0;

	if (load_items(context->catalog, error) < 0)
		return -1;
	for (enum mali_counter counter = 0; home && counter < MALI_COUNTER_COUNT; counter++) {
		const char *obstacle = counter_obstacle(home->driver, counter, signs);

		if (obstacle)
			item_set_reason(item_of(context->catalog, counter), obstacle);
	}
	return 0;
}

int mali_layout_describe(struct mali_layout *layout, const struct context *context,
			 struct error *error)
{
	if (load_items(context->catalog, error) < 0)
		return -1;
	for (enum mali_counter counter = 0; counter < MALI_COUNTER_COUNT; counter++) {
		const struct item *item = item_of(context->catalog, counter);

		layout->counters[counter] = (struct series){
			.name = item->name,
			.engine = item->engine,
			.quantity = item->quantity,
			.unit = item->unit,
			.description = item->description,
			.aggregate = item->aggregate,
			.hints = { item->chart.title, item->chart.rendering,
				   item->chart.composition, item->chart.display,
				   item->chart.colour },
		};
	}
	return 0;
}
