/* Our own captures as an input. Their streams name the sources that decode them. */
#include "capture/mcap.h"
#include "capture/reader.h"
#include "source/source.h"

struct capture_importer {
	struct importer importer;
	struct capture_reader *reader;
};

static int next(struct importer *importer, struct packet *packet, struct error *error)
{
	struct capture_importer *self = container_of(importer, struct capture_importer, importer);

	return capture_reader_next(self->reader, packet, error);
}

static void close_importer(struct importer *importer)
{
	struct capture_importer *self = container_of(importer, struct capture_importer, importer);

	capture_reader_free(self->reader);
	free(self);
}

static struct importer *import(const struct context *context, struct input *input,
			       struct error *error)
{
	struct capture_reader *reader = capture_reader_new(input, context->excerpt, error);
	struct capture_importer *self;

	if (!reader)
		return NULL;
	self = xcalloc(1, sizeof(*self));
	*self = (struct capture_importer){ { next, close_importer }, reader };
	return &self->importer;
}

const struct source capture_source = {
	.name = "capture",
	.summary = "socscope's own captures, in MCAP",
	.validation = "against @mcap/core, an independent reader",
	.file_kinds = "its own captures",
	.magic = MCAP_MAGIC,
	.import = import,
};
