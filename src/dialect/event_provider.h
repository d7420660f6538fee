/* NVIDIA's EventProvider JSON. */
#pragma once

#include "base/error.h"
#include "catalog/provider.h"

struct description;

/* `origin` names the text in messages. */
struct provider *provider_parse(struct text json, const char *origin, struct error *error);
void event_provider_load(struct description *file);
