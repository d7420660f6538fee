#include "dialect/board_cameras.h"
#include "dialect/board.h"
#include "dialect/pattern.h"

#define SECTION "cameras"

struct camera_drivers {
	struct camera_driver **list; /* users' first */
};

static void release(void *section)
{
	arrfree(((struct camera_drivers *)section)->list);
}

static void read_driver(struct description *file, json_t *json)
{
	struct camera_drivers *drivers =
		catalog_section(file->catalog, SECTION, sizeof(*drivers), release);
	struct camera_driver *driver = arena_alloc(catalog_arena(file->catalog), sizeof(*driver));
	uint64_t ahead = member_unsigned(file, json, "ahead", 1);

	if (ahead < 1 || ahead > CAMERA_MAX_AHEAD) {
		error_at(file, line_of_key(file, json, "ahead"), "'ahead' must be from 1 to %d",
			 CAMERA_MAX_AHEAD);
		return;
	}
	driver->ahead = ahead;
	driver->has_firmware = member_bool(file, json, "firmware", false);
	driver->names = member_strings(file, json, "driver");
	driver->numbering = member_choice(file, json, "sequence", "unknown frames delivered other",
					  NUMBERING_UNKNOWN);
	if (file->builtin)
		arrput(drivers->list, driver);
	else
		arrins(drivers->list, 0, driver);
}

void board_cameras_load(struct description *file, json_t *section)
{
	read_objects(file, SECTION, "driver ahead", "sequence firmware comment", read_driver);
}

const struct camera_driver *catalog_camera_driver(const struct catalog *catalog, const char *name)
{
	const struct camera_drivers *drivers = catalog_find_section(catalog, SECTION);

	if (!drivers)
		return NULL;
	array_each(driver, drivers->list)
		if (globs_match_string((*driver)->names, name))
			return *driver;
	return NULL;
}
