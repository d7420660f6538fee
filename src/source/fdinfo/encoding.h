/*
 * The source "fdinfo": engine time and memory by process, from what DRM and accel drivers put in
 * /proc/PID/fdinfo.
 *
 * The layout of "fdinfo/2" is a string of the selected series' names, parted by blanks, and then
 * pairs of strings: a driver, and why it reports no engine time.
 *
 * A packet is the reading's age in microseconds, the number of processes that could not be scanned,
 * and 1 if a device was closed since the reading before. Then for each open file come its pid, its
 * descriptor, the process's name, the device's name and the fdinfo text. Numbers are u32, and
 * strings are a u32 length and bytes.
 *
 * "fdinfo/1" does not tell of closes.
 */
#pragma once

#include "base/util.h"

#define FDINFO_ENCODING "fdinfo/2"
#define FDINFO_ENCODING_1 "fdinfo/1"
#define FDINFO_SIZE_LIMIT (16 * KIB)

enum { FDINFO_MAX_FILES = 4096 };

/* The series' names, which -e takes too. */
#define DRM_LOAD "drm.load"
#define DRM_MEMORY "drm.memory"
#define DRM_FREQUENCY "drm.frequency"
#define DRM_PROCESS_LOAD "drm.process.load"
#define DRM_PROCESS_MEMORY "drm.process.memory"
