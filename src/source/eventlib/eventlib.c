#include "source/eventlib/eventlib.h"

static bool recognise(struct text head, bool whole)
{
	return text_starts(head, REGION_MAGIC);
}

const struct source eventlib_source = {
	.name = "eventlib",
	.summary = "NVIDIA Tegra engine tasks",
	.validation = "rings written and read by NVIDIA's own code, with synthetic contents",
	.file_kinds = "Tegra eventlib ring images",
	.recognise = recognise,
	.import = image_import,
	.decode = message_decoder_new,
};
