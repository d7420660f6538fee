/* Arm gator's XML. The elements must live as long as the catalog. */
#pragma once

#include "dialect/xml_file.h"

/* `parent` holds the categories and counter sets: <events>, or a fragment's top. */
void gator_events_load(struct description *file, const struct element *parent);
void gator_pmus_load(struct description *file, const struct element *pmus);
