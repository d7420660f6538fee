/* The buffers that sinks, decoders and filters drop for being late. */
#pragma once

#include "gstreamer/element.h"

void qos_see_event(struct element *element, GstEvent *event);
void qos_see_message(struct element *element, GstMessage *message);

void qos_filter_receive(struct element *filter, const struct parcel *parcel);
/* A push from `pad` has returned. `discarded_before` is the sink's total when that began. */
void qos_sink_received(struct element *sink, GstPad *pad, struct parcel parcel,
		       gint discarded_before);
