#include <limits.h>
#include <stdio.h>

#include "dialect/board_cameras.h"
#include "dialect/dialect.h"
#include "source/tracepoints/layout.h"
#include "source/tracepoints/video_nodes.h"

#define VIDEO_MAJOR "81:"

void video_nodes_read(const struct root *root, struct buffer *list)
{
	char **nodes = root_glob(root, "/sys/class/video4linux/video*");
	char path[PATH_MAX], number[32], driver[PATH_MAX];

	array_each(node, nodes) {
		snprintf(path, sizeof(path), "%s/dev", *node);
		if (root_read_line(root, path, number, sizeof(number)) < 0 ||
		    !text_starts(text_of(number), VIDEO_MAJOR))
			continue;
		buffer_printf(list, "%s %s", number + strlen(VIDEO_MAJOR), basename(*node));
		snprintf(path, sizeof(path), "%s/device/driver", *node);
		if (root_readlink(root, path, driver, sizeof(driver)) >= 0)
			buffer_printf(list, " %s", basename(driver));
		buffer_putc(list, '\n');
	}
	paths_free(nodes);
}

void video_nodes_store(const struct root *root, struct buffer *layout)
{
	struct buffer list = { 0 };

	video_nodes_read(root, &list);
	if (list.size)
		layout_put(layout, LAYOUT_VIDEO_NODES, text_of(""), buffer_text(&list));
	buffer_free(&list);
}

/* A live stream repeats its list in every interval, so each name is looked up only once. */
static const struct camera_driver *driver_named(struct router *router, const char *name)
{
	struct catalog *catalog = router->context->catalog;
	struct error error;

	if (!catalog || !name)
		return NULL;
	if (hmgeti(router->camera_drivers, name) < 0) {
		if (dialect_load_board(catalog, NULL, "cameras", &error) < 0)
			outlet_note(router->outlet, "%s", error.text);
		hmput(router->camera_drivers, name, catalog_camera_driver(catalog, name));
	}
	return hmget(router->camera_drivers, name);
}

void video_nodes_tell(struct router *router, struct text list)
{
	struct hit now = { .time_ns = router->watermark_ns, .current = NO_OWNER };
	struct text line, name;
	uint64_t minor;

	for (size_t count = 0; count < SYSTEM_MAX_MINORS && text_take_line(&list, &line); count++) {
		struct video_node node;

		if (!text_take_u64(&line, 10, &minor) || minor >= SYSTEM_MAX_MINORS ||
		    !text_take_word(&line, &name))
			continue;
		line = text_trim(line);
		node = (struct video_node){ minor, outlet_intern(router->outlet, name),
					    line.size ? outlet_intern(router->outlet, line)
						      : NULL };
		node.driver = driver_named(router, node.driver_name);
		router_push(router, SYSTEM_VIDEO_NODE, &now)->node = node;
	}
}
