#include "dialect/dialect.h"

int dialect_load(struct catalog *catalog, const char *path, struct error *error)
{
	return error_set(error, "%s: unknown kind of description", path);
}
