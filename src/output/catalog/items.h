/* What `list` prints. `items` is an stb_ds array. */
#pragma once

#include "catalog/item.h"
#include "output/encode/writer.h"

void items_write_text(struct item **items, struct writer *writer);
void items_write_json(struct item **items, struct writer *writer);
