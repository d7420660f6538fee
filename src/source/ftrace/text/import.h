/* Cuts a text trace into packets of whole lines, and leaves their parsing to the decoder. */
#pragma once

#include "source/source.h"

bool text_recognise(struct text head);
struct importer *text_import(const struct context *context, struct input *input);
