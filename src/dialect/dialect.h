/* Loads descriptions into a catalog, choosing each one's language by its content. */
#pragma once

#include "base/error.h"
#include "catalog/catalog.h"

/* A file or a directory that the user named. */
int dialect_load(struct catalog *catalog, const char *path, struct error *error);
/* data/NAME.json, once. It never overrides what the user's files say. */
int dialect_load_builtin(struct catalog *catalog, const char *name, struct error *error);
