/*
 * Lets a device sleep as it would with nobody watching. Its file is not opened while runtime PM has
 * it suspended. Where a read also restarts its idle timer, a device that reads as idle is given a
 * rest that is long enough for it to fall asleep.
 */
#pragma once

#include "source/files/files.h"

struct rest {
	const struct file_rule *rule;
	int64_t delay_ns;      /* of the device's idle timer; 0 if it needs no rests */
	int64_t idle_since_ns; /* 0 while it is busy */
	int64_t until_ns;      /* 0 unless a rest has begun since the last reading */
	bool in_vain;	       /* it had work during its last rest */
};

/* `status_path` is a power/runtime_status on this machine. False if that cannot be read. */
bool device_is_asleep(const char *status_path);

struct rest rest_for(const struct gauge *gauge, const struct root *root);
/* Takes each outcome of the file's job: an errno or a READ_ code, and the text. */
void rest_observe(struct rest *rest, int outcome, struct text contents, int64_t time_ns);
