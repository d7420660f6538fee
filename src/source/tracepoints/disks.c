/* Requests to block devices, and the pages that are dirtied for them. */
#include <limits.h>
#include <stdio.h>

#include "source/tracepoints/disks.h"
#include "source/tracepoints/layout.h"
#include "source/tracepoints/translators.h"

enum { DEVICE, OPERATION, SECTORS };
enum { BACKING_DEVICE, INDEX };
enum { MINOR_BITS = 20, SECTOR_SIZE = 512, USUAL_PAGE_SIZE = 4096, MAX_DISKS = 4096 };

struct disks {
	struct translator translator;
	struct router *router;
	struct {
		uint64_t key;
		const char *value;
	} * names;
};

void disks_store(const struct root *root, struct buffer *layout)
{
	char **disks = root_glob(root, "/sys/block/*");
	char path[PATH_MAX], numbers[32];
	struct buffer list = { 0 };

	array_each(disk, disks) {
		snprintf(path, sizeof(path), "%s/dev", *disk);
		if (root_read_line(root, path, numbers, sizeof(numbers)) == 0)
			buffer_printf(&list, "%s %s\n", numbers, basename(*disk));
	}
	if (list.size)
		layout_put(layout, LAYOUT_DISKS, text_of(""), buffer_text(&list));
	buffer_free(&list);
	paths_free(disks);
}

/* "179:0" or "179,0" */
static bool take_device(struct text *text, uint64_t *device)
{
	uint64_t major, minor;

	if (!text_take_u64(text, 10, &major) || !(text_take(text, ":") || text_take(text, ",")) ||
	    !text_take_u64(text, 10, &minor))
		return false;
	*device = major << MINOR_BITS | minor;
	return true;
}

static void read_names(struct disks *disks, struct text list)
{
	uint64_t device;

	for (struct text line; hmlen(disks->names) < MAX_DISKS && text_take_line(&list, &line);)
		if (take_device(&line, &device))
			hmput(disks->names, device,
			      outlet_intern(disks->router->outlet, text_trim(line)));
}

static const char *name_of(struct disks *disks, uint64_t device)
{
	const char *name = hmget(disks->names, device);
	char numbers[64];

	if (name)
		return name;
	snprintf(numbers, sizeof(numbers), "block device %u:%u", (unsigned)(device >> MINOR_BITS),
		 (unsigned)(device % (1 << MINOR_BITS)));
	name = outlet_intern(disks->router->outlet, text_of(numbers));
	if (hmlen(disks->names) < MAX_DISKS)
		hmput(disks->names, device, name);
	return name;
}

/* The text has no labels: "179,0 WS 2291712 + 1024 [dd]". */
static bool read_request(struct disks *disks, const struct hit *hit, struct transfer *transfer)
{
	uint64_t device = hit_number(hit, DEVICE), sectors = hit_number(hit, SECTORS);
	struct text line = text_trim(hit->line), operation = hit_text(hit, OPERATION);

	if (!hit_has_number(hit, DEVICE) &&
	    !(take_device(&line, &device) && text_take_word(&line, &operation) &&
	      text_take_past(&line, " + ") && text_take_u64(&line, 10, &sectors)))
		return false;
	*transfer = (struct transfer){ text_find(operation, "W") ? TRANSFER_WRITE : TRANSFER_READ,
				       name_of(disks, device), (uint32_t)sectors };
	/* The size of a discard is no traffic. */
	transfer->bytes *= text_find(operation, "D") ? 0 : SECTOR_SIZE;
	return true;
}

static void on_queue(void *state, const struct hit *hit)
{
	struct disks *disks = state;
	struct transfer transfer;

	if (read_request(disks, hit, &transfer))
		router_push(disks->router, SYSTEM_TRANSFER, hit)->transfer = transfer;
}

static void on_complete(void *state, const struct hit *hit)
{
	struct disks *disks = state;
	struct transfer transfer;

	if (read_request(disks, hit, &transfer))
		router_push(disks->router, SYSTEM_COMPLETION, hit)->completion =
			(struct completion){ COMPLETED_REQUEST, transfer.disk };
}

/* The text is "bdi 179:0: ino=12 index=64". */
static void on_dirty(void *state, const struct hit *hit)
{
	struct text line = text_trim(hit->line), name = hit_text(hit, BACKING_DEVICE);
	uint64_t index = hit_number(hit, INDEX), device;
	struct disks *disks = state;

	if (index && index % DIRTY_PAGE_STRIDE == 0 &&
	    take_device(text_take(&line, "bdi ") ? &line : &name, &device))
		router_push(disks->router, SYSTEM_TRANSFER, hit)->transfer =
			(struct transfer){ TRANSFER_TO_CACHE, name_of(disks, device),
					   (uint64_t)DIRTY_PAGE_STRIDE * USUAL_PAGE_SIZE };
}

static void close_disks(struct translator *translator)
{
	struct disks *disks = container_of(translator, struct disks, translator);

	hmfree(disks->names);
	free(disks);
}

void disks_subscribe(struct router *router)
{
	static const struct wanted_field request[] = {
		{ "dev" }, { "rwbs" }, { "nr_sector" }, { 0 }
	};
	static const struct wanted_field page[] = { { "name" }, { "index" }, { 0 } };
	struct disks *disks = xcalloc(1, sizeof(*disks));
	const struct subscription subscriptions[] = {
		{ "block_bio_queue", request, on_queue, disks },
		{ "block_rq_complete", request, on_complete, disks },
		{ "writeback_dirty_folio", page, on_dirty, disks },
		{ "writeback_dirty_page", page, on_dirty, disks },
	};
	struct cursor entries = { router->layout };

	*disks = (struct disks){ { .close = close_disks }, router };
	router_keep(router, &disks->translator);
	if (!outlet_wants(router->outlet, EVENT_THREAD))
		return;
	for (struct text list; layout_take(&entries, LAYOUT_DISKS, &list);)
		read_names(disks, list);
	for (size_t i = 0; i < ARRAY_SIZE(subscriptions); i++)
		router_subscribe(router, subscriptions[i]);
}
