#include "source/mali_video/mali_video.h"

const struct source mali_video_source = {
	.name = MALI_VIDEO_NAME,
	.summary = "Arm Mali and Linlon video processors, from the driver's firmware log",
	.validation = "against logs that the vendors' code wrote for synthetic sessions; live, "
		      "against a stand-in for debugfs",
	.file_kinds = "Mali video firmware logs",
	.probe = mali_video_probe,
	.survey = mali_video_survey,
	.collect = mali_video_collect,
	.recognise = mali_video_recognise,
	.import = mali_video_import,
	.decode = mali_video_decode,
};
