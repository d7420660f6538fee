#include <fnmatch.h>

#include "source/tracepoints/disks.h"
#include "source/tracepoints/recorded.h"
#include "source/tracepoints/roles.h"

static const struct {
	const char *glob;
	bool for_frames_only;
	const char *unless; /* the kernel has this better one */
} recorded[] = {
	{ "v4l2:v4l2_dqbuf" },
	{ "vb2:vb2_buf_queue" },
	{ "vb2:vb2_buf_done" },
	{ "vb2:vb2_dqbuf" },
	{ "drm:drm_vblank_event*" },
	{ "dma_fence:dma_fence_wait_*" },
	{ "dma_fence:dma_fence_signaled" },
	{ "fence:fence_wait_*" },

	{ "sched:sched_switch", true },
	{ "sched:sched_waking", true },
	{ "sched:sched_wakeup", true, "sched:sched_waking" },
	{ "sched:sched_wakeup_new", true },
	{ "task:task_rename", true }, /* tells the recorder when to read names again */

	/* What woke a thread, and what took its CPU or its disk. */
	{ "sched:sched_migrate_task", true },
	{ "irq:irq_handler_*", true },
	{ "irq:softirq_e*", true },
	{ "timer:hrtimer_expire_entry", true },
	{ "fence:fence_signaled", true },
	{ "block:block_bio_queue", true },
	{ "block:block_rq_complete", true },
	{ "writeback:writeback_dirty_folio", true },
	{ "writeback:writeback_dirty_page", true },

	/* Polling misses what a clock does within one frame. */
	{ "clk:clk_set_rate", true },
	{ "power:cpu_frequency", true },

	/* JetPack 6. Its drivers each have these four in a system of their own. */
	{ "*:job_submit" },
	{ "*:job_prefence" },
	{ "*:job_postfence" },
	{ "*:job_timestamps" },
	{ "tegra_pva:pva_job_base_event" },
	{ "tegra_pva:pva_job_ext_event" },
	{ "camera_common:vi_task_submit" },
	{ "camera_common:isp_task_submit" },
	{ "tegra_rtcpu:vi_frame_begin" },
	{ "tegra_rtcpu:vi_frame_end" },
	{ "tegra_rtcpu:isp_task_begin" },
	{ "tegra_rtcpu:isp_task_end" },

	{ "tegra_rtcpu:rtcpu_vinotify_*" },
	{ "tegra_rtcpu:rtcpu_nvcsi_intr" },
};

bool tracepoint_is_recorded(const struct catalog *catalog, struct text name, struct text available,
			    bool with_frames)
{
	char string[256];

	text_copy(name, string, sizeof(string));
	for (size_t i = 0; i < ARRAY_SIZE(recorded); i++)
		if ((with_frames || !recorded[i].for_frames_only) &&
		    fnmatch(recorded[i].glob, string, 0) == 0 &&
		    !(recorded[i].unless && text_find(available, recorded[i].unless)))
			return true;
	return roles_want_live(catalog, name);
}

const char *tracepoint_filter(struct text name)
{
	return text_starts(name, "writeback:writeback_dirty_") ? DIRTY_PAGE_FILTER : NULL;
}
