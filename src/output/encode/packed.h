/* Bulk data inside JSON: a string that is a zlib stream in base64. */
#pragma once

#include "output/encode/json.h"

void put_packed(struct json_out *json, const char *key, struct text data);
