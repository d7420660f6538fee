#include "catalog/engine_class.h"
#include "base/text.h"

const char *default_engine_class(const char *engine)
{
	static const struct {
		const char *prefix;
		const char *class;
	} usual_names[] = {
		{ "CPU", ENGINE_CPU },	  { "GPU", ENGINE_GPU },    { "NPU", ENGINE_NPU },
		{ "DDR", ENGINE_MEMORY }, { "ISP", ENGINE_CAMERA }, { "Camera", ENGINE_CAMERA },
	};

	for (size_t i = 0; engine && i < ARRAY_SIZE(usual_names); i++)
		if (text_starts(text_of(engine), usual_names[i].prefix))
			return usual_names[i].class;
	return NULL;
}
