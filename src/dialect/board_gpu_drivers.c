#include "dialect/board_gpu_drivers.h"
#include "dialect/board.h"
#include "dialect/pattern.h"

#define SECTION "gpu_drivers"

struct gpu_drivers {
	struct gpu_driver **list; /* users' first */
};

static void release(void *section)
{
	arrfree(((struct gpu_drivers *)section)->list);
}

static void read_ring(struct description *file, json_t *json, struct gpu_driver *driver)
{
	struct gpu_ring *ring = &driver->rings[driver->ring_count++];

	ring->driver = driver;
	ring->rings = member_strings(file, json, "ring");
	ring->timelines = member_strings(file, json, "timeline");
	ring->name = member_copy(file, json, "name");
	ring->order = member_choice(file, json, "runs", "in_turn side_by_side mixed on_cpu",
				    RING_IN_TURN);
	ring->names_device = member_bool(file, json, "names_device", false);
	if (!ring->rings && !ring->timelines)
		error_at(file, line_of(file, json), "a ring needs 'ring' or 'timeline'");
}

static void read_driver(struct description *file, json_t *json)
{
	struct gpu_drivers *drivers =
		catalog_section(file->catalog, SECTION, sizeof(*drivers), release);
	struct arena *arena = catalog_arena(file->catalog);
	struct gpu_driver *driver = arena_alloc(arena, sizeof(*driver));
	json_t *rings = member_array(file, json, "rings"), *ring;
	size_t i;

	driver->names = member_strings(file, json, "driver");
	driver->engine = member_copy(file, json, "engine");
	driver->times = member_choice(file, json, "fdinfo", "exclusive overlapping with_waiting",
				      FDINFO_EXCLUSIVE);
	driver->rings = arena_alloc(arena, (json_array_size(rings) + 1) * sizeof(*driver->rings));
	json_array_foreach(rings, i, ring)
		if (expect_object(file, ring, "", "ring timeline name runs names_device comment"))
			read_ring(file, ring, driver);
	if (file->builtin)
		arrput(drivers->list, driver);
	else
		arrins(drivers->list, 0, driver);
}

void board_gpu_drivers_load(struct description *file, json_t *section)
{
	read_objects(file, SECTION, "driver engine", "fdinfo rings comment", read_driver);
}

static struct gpu_driver **all_drivers(const struct catalog *catalog)
{
	const struct gpu_drivers *drivers = catalog ? catalog_find_section(catalog, SECTION) : NULL;

	return drivers ? drivers->list : NULL;
}

const struct gpu_driver *catalog_gpu_driver(const struct catalog *catalog, struct text name)
{
	struct gpu_driver **drivers = all_drivers(catalog);

	array_each(driver, drivers)
		if (globs_match((*driver)->names, name))
			return *driver;
	return NULL;
}

const struct gpu_ring *catalog_gpu_ring(const struct catalog *catalog, struct text name)
{
	struct gpu_driver **drivers = all_drivers(catalog);

	array_each(driver, drivers)
		for (size_t i = 0; i < (*driver)->ring_count; i++)
			if (globs_match((*driver)->rings[i].rings, name))
				return &(*driver)->rings[i];
	return NULL;
}

const struct gpu_ring *catalog_gpu_timeline(const struct catalog *catalog, struct text driver_name,
					    struct text timeline)
{
	const struct gpu_driver *driver = catalog_gpu_driver(catalog, driver_name);

	for (size_t i = 0; driver && i < driver->ring_count; i++)
		if (globs_match(driver->rings[i].timelines, timeline))
			return &driver->rings[i];
	return NULL;
}
