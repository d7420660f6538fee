/* A board file's "cameras": the habits of video capture drivers. */
#pragma once

#include "catalog/camera_driver.h"
#include "catalog/catalog.h"

/* By the name of the driver or of its module; NULL if no loaded file describes it. */
const struct camera_driver *catalog_camera_driver(const struct catalog *catalog, const char *name);
