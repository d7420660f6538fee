/* Entries of a tar archive, in GNU's form, which allows long names. Paths are relative. */
#pragma once

#include "base/buffer.h"

enum tar_type { TAR_FILE = '0', TAR_LINK = '2', TAR_DIRECTORY = '5' };

/* `data` is a file's contents or a link's target. */
void tar_put(struct buffer *archive, enum tar_type type, const char *path, struct text data);
void tar_end(struct buffer *archive);
