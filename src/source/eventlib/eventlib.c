#include "source/eventlib/eventlib.h"

const struct source eventlib_source = {
	.name = "eventlib",
	.summary = "NVIDIA Tegra engine tasks",
	.validation = "rings written and read by NVIDIA's own code, with synthetic contents; live "
		      "reading only against our own stand-in",
	.file_kinds = "Tegra eventlib ring images",
	.probe = providers_probe,
	.survey = providers_survey,
	.collect = providers_collect,
	.magic = REGION_MAGIC,
	.import = image_import,
	.joinable_encoding = EVENTLIB_MESSAGES,
	.decode = message_decoder_new,
};
