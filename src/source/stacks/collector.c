#include <poll.h>
#include <sys/epoll.h>
#include <unistd.h>

#include "source/selection.h"
#include "source/stacks/collector.h"
#include "source/stacks/converter.h"
#include "source/stacks/kernel_symbols.h"
#include "source/stacks/rings.h"
#include "source/stacks/system.h"

/* A record has its time a moment before it can be read. */
#define COMMIT_DELAY_NS NS_PER_MS

enum { LAST_WAIT_MS = 20 };

enum remark { REMARK_SLOW = 1 << 0, REMARK_LIMIT = 1 << 1 };

struct stacks_collector {
	struct collector collector;
	struct rings rings;
	struct loader *loader;
	struct kernel_symbols kernel;
	struct symbol_finder finder;
	struct converter converter;

	struct stream stream;
	struct buffer layout;
	int64_t watermark_ns;
	int64_t sent_ns; /* the watermark of the last packet */
	int64_t period_ns;
	unsigned remarks; /* that have been made */
};

static struct stacks_collector *self_of(struct collector *collector)
{
	return container_of(collector, struct stacks_collector, collector);
}

static struct text kernel_label(struct symbol_finder *finder, uint64_t address)
{
	struct stacks_collector *self = container_of(finder, struct stacks_collector, finder);

	return text_of(empty_if_null(kallsyms_find(&self->kernel.kallsyms, address)));
}

static void remark_once(struct stacks_collector *self, enum remark remark, const char *text,
			struct packet_sink *sink)
{
	if (!(self->remarks & remark))
		packet_put(sink, packet_note(NULL, text));
	self->remarks |= remark;
}

/* Even an empty one has its use: from a stream's first packet on, the others wait for it. */
static void send_packet(struct collector *collector, struct packet_sink *sink)
{
	struct stacks_collector *self = self_of(collector);
	struct encoder *encoder = &self->converter.encoder;
	struct packet packet =
		packet_data(&self->stream, self->watermark_ns, buffer_text(&encoder->packet));

	packet.records = encoder->records;
	packet_put(sink, packet);
	encoder_restart(encoder);
	self->sent_ns = self->watermark_ns;
}

/* Each packet names its functions anew, so it is filled for as long as the loop allows. */
static void flush(struct collector *collector, struct packet_sink *sink)
{
	struct stacks_collector *self = self_of(collector);

	if (self->converter.encoder.packet.size || self->watermark_ns > self->sent_ns)
		send_packet(collector, sink);
}

static void read_rings(struct stacks_collector *self, int64_t until_ns, struct packet_sink *sink)
{
	struct converter *converter = &self->converter;
	int64_t now_ns, done_ns;

	/* A job that ends after this time leaves the descriptor readable. */
	loader_tend(self->loader);
	now_ns = monotonic_now();
	rings_drain(&self->rings, &converter->backlog, sink);
	kernel_symbols_refresh(&self->kernel, self->loader, now_ns);
	do {
		done_ns = converter_run(converter, until_ns, now_ns);
		self->watermark_ns = MAX(self->watermark_ns, done_ns);
		if (converter->filled)
			flush(&self->collector, sink);
	} while (converter->filled);
	if (converter->gave_up)
		remark_once(self, REMARK_SLOW,
			    "some functions or threads have no name, as it took too long to read",
			    sink);
	if (converter->objects.over_limit)
		remark_once(
			self, REMARK_LIMIT,
			"some functions have no name, as their symbols or mappings are past the "
			"limits",
			sink);
}

static void poll_rings(struct collector *collector, int64_t now_ns, struct packet_sink *sink)
{
	struct stacks_collector *self = self_of(collector);

	read_rings(self, now_ns - COMMIT_DELAY_NS, sink);
	if (now_ns >= collector->deadline_ns)
		collector->deadline_ns +=
			((now_ns - collector->deadline_ns) / self->period_ns + 1) * self->period_ns;
}

static int start(struct collector *collector, int64_t now_ns, struct packet_sink *sink,
		 struct error *error)
{
	struct stacks_collector *self = self_of(collector);

	if (self->converter.setup.has_switches)
		packet_put(sink, packet_note(NULL, NO_WAKERS_NOTE));
	if (!self->kernel.kallsyms.symbols)
		packet_put(sink, packet_note(NULL, "kernel stacks have no names: " KALLSYMS_HIDDEN
						   "; " KALLSYMS_REMEDY));
	self->watermark_ns = now_ns;
	send_packet(collector, sink);
	rings_enable(&self->rings, true);
	return 0;
}

static void stop(struct collector *collector, int64_t now_ns, struct packet_sink *sink)
{
	struct stacks_collector *self = self_of(collector);

	rings_enable(&self->rings, false);
	now_ns = monotonic_now();
	read_rings(self, now_ns, sink);
	while (self->converter.waits) {
		poll(&(struct pollfd){ loader_fd(self->loader), POLLIN }, 1, LAST_WAIT_MS);
		read_rings(self, now_ns, sink);
	}
	flush(collector, sink);
	rings_finish(&self->rings, sink);
}

static void close_collector(struct collector *collector)
{
	struct stacks_collector *self = self_of(collector);

	rings_close(&self->rings);
	converter_free(&self->converter);
	kernel_symbols_free(&self->kernel);
	loader_free(self->loader);
	if (collector->fd >= 0)
		close(collector->fd);
	buffer_free(&self->layout);
	free(self);
}

static int set_up(struct stacks_collector *self, struct rings_plan plan, struct error *error)
{
	struct converter *converter = &self->converter;
	bool has_switches = plan.blocked && !plan.switch_tracepoint;
	struct probe probe = { 0 };

	self->finder.kernel_label = kernel_label;
	converter_init(converter, self->loader, &self->finder);
	if (!self->loader || self->collector.fd < 0)
		return error_errno(error, "cannot set up the reading of stacks");
	if (system_check(plan, &probe) < 0 || rings_open(&self->rings, plan, &probe) < 0)
		return error_from_probe(error, &probe);
	rings_watch(&self->rings, self->collector.fd);
	epoll_ctl(self->collector.fd, EPOLL_CTL_ADD, loader_fd(self->loader),
		  &(struct epoll_event){ EPOLLIN });
	kernel_symbols_load(&self->kernel);
	converter->setup = (struct converter_setup){ self->rings.layout, getpid(), has_switches,
						     system_marks_preemption(), SYSTEM_IS_ARM };
	buffer_put_u64(&self->layout, plan.period_ns);
	buffer_putc(&self->layout, has_switches);
	self->stream = (struct stream){ "stacks", STACKS_ENCODING, "threads", CLOCK_NAME_MONO,
					.layout = buffer_text(&self->layout) };
	return 0;
}

int stacks_collect(const struct context *context, struct selection *selection,
		   struct collector **collector, struct error *error)
{
	struct stack_request *request = &selection->stacks;
	bool for_frames = selection_is_default(selection) &&
			  (selection->traces_pipelines || board_has_frames(&context->root));
	unsigned rate_hz = request->rate_hz ?: request->asked ? STACKS_ASKED_HZ : STACKS_DEFAULT_HZ;
	struct rings_plan plan = { NS_PER_S / rate_hz, for_frames || selection->switch_tracepoint,
				   selection->switch_tracepoint };
	struct stacks_collector *self;

	/* The threads of this machine have nothing to do with the frames of a tree under --root. */
	if (!request->asked && (request->refused || !for_frames || *context->root.prefix))
		return 0;
	request->claimed = request->asked;
	self = xcalloc(1, sizeof(*self));
	self->collector = (struct collector){ .fd = epoll_create1(EPOLL_CLOEXEC),
					      .start = start,
					      .poll = poll_rings,
					      .flush = flush,
					      .restate = send_packet,
					      .stop = stop,
					      .close = close_collector };
	self->loader = loader_new(OBJECTS_MAX_MEMORY);
	self->period_ns = selection_ring_period(selection);
	if (set_up(self, plan, error) < 0) {
		close_collector(&self->collector);
		return error_place(error, "no stacks");
	}
	*collector = &self->collector;
	return 0;
}
