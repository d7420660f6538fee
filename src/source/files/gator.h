/* gator's filesystem_* counters, as file rules. */
#pragma once

#include <regex.h>

#include "dialect/board_files.h"

const struct file_rule *gator_file_rule(struct catalog *catalog, const struct item *counter,
					struct error *error);

/*
 * Picks the counter's number out of its file. This happens before the packet is made, so that no
 * capture can make a reader run a regular expression.
 */
struct gator_filter {
	bool has_regex;
	regex_t regex;
	struct buffer text;
};

struct gator_filter *gator_filter_new(const struct item *counter, struct error *error);
void gator_filter_free(struct gator_filter *filter);
/*
 * The number in decimal, or else a message that says why there is none. Valid until the next call.
 */
struct text gator_filter_apply(struct gator_filter *filter, struct text contents);
