/* What a file seems to be, when no source reads it. */
#pragma once

#include "base/text.h"

/* For an archive or a packing that is not read: what it is and how to unpack it. Else NULL. */
const char *archive_advice(struct text head);
/* Likewise for any other file that can be told by its start, which has no BOM. */
const char *unknown_file_advice(struct text head);
