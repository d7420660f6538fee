/* DRM's vblanks, and the events that it sends to its clients at them. */
#include "source/tracepoints/translators.h"

enum { CRTC, SEQUENCE, CLIENT_FILE, CLIENT_PID };

static void push_step(struct router *router, const struct hit *hit, enum vblank_step_kind kind)
{
	struct vblank_step step = { kind, hit_number(hit, CRTC), hit_number(hit, SEQUENCE),
				    hit_number(hit, CLIENT_FILE) ?: hit_number(hit, CLIENT_PID) };

	if (hit_has_number(hit, CRTC) && hit_has_number(hit, SEQUENCE))
		router_push(router, SYSTEM_VBLANK, hit)->vblank = step;
	else
		router_reject(router, hit, "drm_vblank");
}

static void on_vblank(void *router, const struct hit *hit)
{
	push_step(router, hit, VBLANK_PASSED);
}

static void on_queued(void *router, const struct hit *hit)
{
	push_step(router, hit, VBLANK_AWAITED);
}

static void on_delivered(void *router, const struct hit *hit)
{
	push_step(router, hit, VBLANK_DELIVERED);
}

void drm_subscribe(struct router *router)
{
	/* Older kernels name the client by its pid. */
	static const struct wanted_field fields[] = {
		{ "crtc" }, { "seq" }, { "file", .bare_hex = true }, { "pid" }, { 0 }
	};
	const struct subscription subscriptions[] = {
		{ "drm_vblank_event", fields, on_vblank, router },
		{ "drm_vblank_event_queued", fields, on_queued, router },
		{ "drm_vblank_event_delivered", fields, on_delivered, router },
	};

	for (size_t i = 0; i < ARRAY_SIZE(subscriptions); i++)
		router_subscribe(router, subscriptions[i]);
}
