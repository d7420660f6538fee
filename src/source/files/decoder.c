#include <errno.h>

#include "source/files/meter.h"

struct files_decoder {
	struct decoder decoder;
	const struct outlet *outlet;
	struct catalog *rules;
	struct metered_file *files; /* stb_ds array */
	struct meter *meters;	    /* stb_ds array */
};

static struct files_decoder *self_of(struct decoder *decoder)
{
	return container_of(decoder, struct files_decoder, decoder);
}

static bool take_reading(struct files_decoder *self, struct cursor *cursor, int64_t time_ns)
{
	uint32_t number = cursor_u32(cursor), error = cursor_u32(cursor);
	uint32_t age_us = cursor_u32(cursor);
	struct text contents = cursor_sized(cursor);
	struct metered_file *file;

	if (cursor->overrun || number >= arrlenu(self->files) || contents.size > FILE_SIZE_LIMIT)
		return false;
	file = &self->files[number];
	if (file->seen && !file->error && (error == ENOENT || error == ENODEV))
		outlet_note(self->outlet,
			    "%s vanished; its figures cover only the time that it was there",
			    file->path);
	file->seen = file->fresh = true;
	if (error == READ_CUT)
		outlet_loss(self->outlet, time_ns, 1, "%s is larger than the limit of %zu KiB",
			    file->path, FILE_SIZE_LIMIT / KIB);
	file->error = error == READ_CUT ? 0 : (uint16_t)error;
	file->read_ns = time_ns - age_us * NS_PER_US;
	file->contents.size = 0;
	buffer_put_text(&file->contents, contents);
	return true;
}

static void decode_packet(struct decoder *decoder, int64_t time_ns, struct text data)
{
	struct files_decoder *self = self_of(decoder);

	if (!outlet_wants(self->outlet, EVENT_SAMPLE | EVENT_NOTE))
		return;
	for (struct cursor cursor = { data }; cursor.rest.size;) {
		if (!take_reading(self, &cursor, time_ns)) {
			outlet_loss(self->outlet, time_ns, 1,
				    "a packet of file readings is damaged");
			break;
		}
	}
	array_each(meter, self->meters)
		meter_update(meter, time_ns);
	array_each(file, self->files)
		file->fresh = false;
}

static void interrupt(struct decoder *decoder)
{
	array_each(meter, self_of(decoder)->meters)
		meter_interrupt(meter);
}

static void flush(struct decoder *decoder, int64_t time_ns)
{
	array_each(meter, self_of(decoder)->meters)
		meter_flush(meter);
}

static void close_decoder(struct decoder *decoder)
{
	struct files_decoder *self = self_of(decoder);

	array_each(meter, self->meters)
		meter_free(meter);
	arrfree(self->meters);
	array_each(file, self->files)
		buffer_free(&file->contents);
	arrfree(self->files);
	catalog_free(self->rules);
	free(self);
}

static bool take_files(struct files_decoder *self, struct cursor *cursor, struct meter *meter)
{
	uint32_t count = cursor_u32(cursor);

	for (uint32_t i = 0; i < count && i < GAUGE_MAX_FILES; i++) {
		uint32_t number = cursor_u32(cursor);

		meter->files[i] = number < arrlenu(self->files) ? &self->files[number] : NULL;
	}
	return count <= GAUGE_MAX_FILES && (meter->reason || meter->files[0]);
}

static bool take_fields(struct cursor *cursor, struct fields *fields)
{
	uint32_t count = cursor_u32(cursor);

	for (uint32_t i = 0; i < count && i < FIELDS_MAX; i++) {
		struct text name = cursor_sized(cursor);

		fields_set(fields, name, text_head(cursor_sized(cursor), FIELD_MAX_SIZE));
	}
	return count <= FIELDS_MAX;
}

static int read_layout(struct files_decoder *self, struct cursor cursor, struct error *error)
{
	struct arena *arena = catalog_arena(self->rules);
	uint32_t count = cursor_u32(&cursor);
	bool sound = count <= MAX_GAUGES * GAUGE_MAX_FILES;

	while (sound && count--) {
		struct metered_file file = { arena_text(arena, cursor_sized(&cursor)) };

		arrput(self->files, file);
	}
	while (sound && cursor.rest.size) {
		struct text json = cursor_sized(&cursor), reason = cursor_sized(&cursor);
		struct meter meter = { .outlet = self->outlet, .instance = cursor_u32(&cursor) };

		meter.reason = reason.size ? arena_text(arena, reason) : NULL;
		meter.rule = file_rule_parse(self->rules, json, error);
		if (!meter.rule)
			return -1;
		sound = take_files(self, &cursor, &meter) && take_fields(&cursor, &meter.fields) &&
			arrlen(self->meters) < MAX_GAUGES;
		arrput(self->meters, meter);
	}
	return sound && !cursor.overrun ? 0 : error_set(error, "the list of files is damaged");
}

struct decoder *files_decode(const struct context *context, const struct stream *stream,
			     const struct outlet *outlet, struct error *error)
{
	struct files_decoder *self;

	if (strcmp(stream->encoding, FILES_ENCODING) != 0 &&
	    strcmp(stream->encoding, FILES_ENCODING_1) != 0)
		return source_unknown_encoding(stream, error);
	self = xcalloc(1, sizeof(*self));
	self->decoder = (struct decoder){ decode_packet, interrupt, flush, .close = close_decoder };
	self->outlet = outlet;
	self->rules = catalog_new();
	if (read_layout(self, (struct cursor){ stream->layout }, error) == 0)
		return &self->decoder;
	close_decoder(&self->decoder);
	return NULL;
}
