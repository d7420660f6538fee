#include "source/mali_gpu/meter.h"
#include "source/counting/counts.h"

struct mali_meter {
	struct mali_device *device;
	struct mali_word *words;
	/* Its sums are never cleared, since readings are running totals. */
	struct mali_sample sample;
	bool counting;
	struct arena arena;
};

struct mali_meter *mali_meter_new(struct mali_device *device, const struct mali_word *words)
{
	struct mali_meter *meter = xcalloc(1, sizeof(*meter));

	meter->device = device;
	/* A read that hangs may outlive the catalog. */
	array_each(word, words) {
		arrput(meter->words, *word);
		arrlast(meter->words).name = arena_string(&meter->arena, word->name);
	}
	meter->sample.words = meter->words;
	meter->sample.sums = arena_alloc(&meter->arena, arrlenu(words) * sizeof(uint64_t));
	return meter;
}

void mali_meter_free(struct mali_meter *meter)
{
	meter->device->driver->close(meter->device);
	arrfree(meter->words);
	arena_free(&meter->arena);
	free(meter);
}

int mali_meter_read(struct mali_meter *meter, struct buffer *packet, struct error *error)
{
	const struct mali_driver *driver = meter->device->driver;
	struct mali_sample *sample = &meter->sample;
	struct counts_reading reading = { .flags = meter->counting ? 0 : READING_BASELINE,
					  .counts = sample->sums };

	meter->counting = (meter->counting || driver->start(meter->device, sample, error) == 0) &&
			  driver->sample(meter->device, sample, error) == 0;
	if (!meter->counting) {
		driver->stop(meter->device);
		return -1;
	}
	reading.enabled_ns = reading.running_ns = sample->end_ns;
	counts_put_reading(packet, &reading, arrlenu(meter->words));
	return 0;
}
