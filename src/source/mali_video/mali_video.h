/* The firmware log of Arm's video drivers. docs/capture-format.md has the stream's encoding. */
#pragma once

#include "source/source.h"

#define MALI_VIDEO_NAME "mali_video"
#define MALI_VIDEO_ENCODING "mali_video.log/1"

bool mali_video_recognise(struct text head, bool whole);
struct importer *mali_video_import(const struct context *context, struct input *input,
				   struct error *error);

void mali_video_probe(const struct context *context, struct probe *probe);
int mali_video_survey(const struct context *context, struct error *error);
int mali_video_collect(const struct context *context, struct selection *selection,
		       struct collector **collector, struct error *error);

struct decoder *mali_video_decode(const struct context *context, const struct stream *stream,
				  const struct outlet *outlet, struct error *error);
