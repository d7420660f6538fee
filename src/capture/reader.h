/*
 * Reads a capture from the front, never waiting for more than the next record. It needs no summary.
 * Damage is skipped and reported as a loss.
 */
#pragma once

#include "capture/excerpt.h"

struct capture_reader;

/* The input and the excerpt stay the caller's. With no excerpt, it reads all. */
struct capture_reader *capture_reader_new(struct input *input, const struct excerpt *excerpt,
					  struct error *error);
/* Also frees its streams and origins. */
void capture_reader_free(struct capture_reader *reader);
/* Returns 1 with a packet, 0 at the end, or -1. */
int capture_reader_next(struct capture_reader *reader, struct packet *packet, struct error *error);
