/* What kind of hardware an engine is, whatever its board calls it. */
#pragma once

#define ENGINE_CPU "cpu"
#define ENGINE_GPU "gpu"
#define ENGINE_NPU "npu"
#define ENGINE_MEMORY "memory"
#define ENGINE_CAMERA "camera"
#define ENGINE_CLASSES ENGINE_CPU " " ENGINE_GPU " " ENGINE_NPU " " ENGINE_MEMORY " " ENGINE_CAMERA

/* The class of an engine whose description states none; NULL if its name suggests none. */
const char *default_engine_class(const char *engine);
