/* The GPU's share of a selection: the words to read, and the series to make of them. */
#pragma once

#include "catalog/mali.h"
#include "source/counting/layout.h"
#include "source/selection.h"

/* Start from { catalog, config, method }. */
struct mali_request {
	const struct catalog *catalog;
	const struct mali_config *config;
	const char *method;
	struct mali_word *words;      /* stb_ds array; they are the layout's counters */
	const struct item **selected; /* stb_ds array; they are its series */
	struct counts_layout layout;
};

/* Whether a term could be for some Mali, so that it is worth opening the GPU. */
bool mali_is_meant(const struct catalog *catalog, const struct selection_term *term);

/* Claims the terms that find something that is marked as available. */
int mali_request_select(struct mali_request *request, struct selection *selection,
			struct error *error);
void mali_request_free(struct mali_request *request);
