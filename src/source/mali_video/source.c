#include "source/latecomer.h"
#include "source/mali_video/mali_video.h"

static int collect(const struct context *context, struct selection *selection,
		   struct collector **collector, struct error *error)
{
	return collect_now_or_later(context, selection, "/sys/kernel/debug/{mve,amvx,amvx_if}",
				    mali_video_collect, collector, error);
}

const struct source mali_video_source = {
	.name = MALI_VIDEO_NAME,
	.summary = "Arm Mali and Linlon video processors, from the driver's firmware log",
	.validation = "against logs that the vendors' code wrote for synthetic sessions; live, "
		      "against a stand-in for debugfs",
	.file_kinds = "Mali video firmware logs",
	.probe = mali_video_probe,
	.survey = mali_video_survey,
	.collect = collect,
	.recognise = mali_video_recognise,
	.import = mali_video_import,
	.decode = mali_video_decode,
};
