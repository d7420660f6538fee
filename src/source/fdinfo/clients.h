/*
 * Finds the files that processes hold open on DRM and accel devices, and reads their fdinfo.
 * Scanning and reading may run on two threads at once.
 */
#pragma once

#include "base/root.h"

struct clients;

/* Scans every process once. NULL if there is no /proc. */
struct clients *clients_open(const struct root *root);
void clients_close(struct clients *clients);

/* Scans new processes and some of the others: soon after a device was opened, else seldom. */
void clients_scan(struct clients *clients);
/* Appends what a packet holds after its age, and forgets files that were closed. */
void clients_read(struct clients *clients, struct buffer *packet);

/* In place of a scan: whether that would do nothing, and no file is known. */
bool clients_skip_scan(struct clients *clients);
/* Whether the last scan was skipped, so that a reading would open no file. */
bool clients_are_absent(const struct clients *clients);

/* As of the last reading. */
size_t clients_file_count(const struct clients *clients);
size_t clients_hidden_count(struct clients *clients);
/* Whether a file was too large, or one too many, since the last call. */
bool clients_take_excess(struct clients *clients);
