/* Puts the samples of counters on a page's tracks. */
#pragma once

#include "output/html/detail.h"
#include "output/html/tracks.h"

void html_add_sample(struct html_tracks *tracks, struct html_detail *detail,
		     const struct event *event);
/* After the last one: the levels that hold are added up to the end. */
void html_end_levels(struct html_tracks *tracks, struct html_detail *detail);
