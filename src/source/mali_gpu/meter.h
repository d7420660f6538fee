/* Turns a device's samples into readings of a stream of counts. Every call here may block. */
#pragma once

#include "base/buffer.h"
#include "source/mali_gpu/device.h"

struct mali_meter;

/* Takes the device over, and copies the stb_ds array of words. */
struct mali_meter *mali_meter_new(struct mali_device *device, const struct mali_word *words);
void mali_meter_free(struct mali_meter *meter);

/*
 * Appends a reading. The first, and the first after a failure, starts the counters and is a
 * baseline.
 */
int mali_meter_read(struct mali_meter *meter, struct buffer *packet, struct error *error);
