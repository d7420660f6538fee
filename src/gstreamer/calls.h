/* Follows the pushes and pulls of each thread, which nest, and gives every element its own time. */
#pragma once

#include <gst/gst.h>

/* `first` is the first of `count` buffers, or NULL if there are none. */
void call_begin(GstPad *pad, GstBuffer *first, guint count);
void call_end(GstPad *pad, GstFlowReturn result);
