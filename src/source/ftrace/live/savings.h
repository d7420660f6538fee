/*
 * Filters that keep events which explain nothing out of a default trace. Many of those come from
 * our own sampling. A kernel that refuses a filter records them, which only costs time.
 */
#pragma once

#include "source/ftrace/live/tracefs.h"

void savings_apply(const struct tracefs *instance);
