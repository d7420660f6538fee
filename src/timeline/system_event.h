/*
 * What the kernel did, in the same words whichever file or tracepoint told of it. Sources translate
 * into these, the sorter orders them, and the trackers turn them into events. They wait in the
 * sorter, so they point only to what lasts as long as the pipeline.
 */
#pragma once

#include "timeline/event.h"

struct outlet;

enum { SYSTEM_MAX_CPUS = 4096, SYSTEM_MAX_MINORS = 256, THREAD_NAME_SIZE = 16 };
#define EVERY_CPU (-1)

enum system_event_kind {
	SYSTEM_SWITCH,
	SYSTEM_WAKEUP,
	SYSTEM_MIGRATION,
	SYSTEM_STACK,
	SYSTEM_INTERRUPT,
	SYSTEM_COMPLETION,
	SYSTEM_TRANSFER,
	SYSTEM_QUOTA,
	SYSTEM_FENCE_WAIT,
	SYSTEM_BUFFER,
	SYSTEM_VIDEO_DEQUEUE,
	SYSTEM_VIDEO_NODE,
	SYSTEM_CAPTURE,
	SYSTEM_VBLANK,
	SYSTEM_JOB_END,
	SYSTEM_ELEMENT,
	SYSTEM_MARKER,
	SYSTEM_JUDGED_FRAME,
	SYSTEM_THREAD_STATE,
	SYSTEM_LOST,
};

/* A thread that an event is about. Thread 0 is the idle task of each CPU. */
struct named_thread {
	int32_t tid;
	int32_t priority;
	char name[THREAD_NAME_SIZE]; /* padded with NULs; empty if unknown */
};

/*
 * A recording of only some threads sees one side at a time. Such a switch has EVERY_CPU, and thread
 * 0 on its other side.
 */
struct cpu_switch {
	struct named_thread previous;
	struct named_thread next;
	enum thread_state previous_state;
};

struct wakeup {
	struct named_thread woken;
	bool by_waker;	 /* logged by the waker itself, not by whoever had the target CPU */
	bool new_thread; /* its first */
};

struct migration {
	int32_t tid;
	int32_t from_cpu, to_cpu; /* below SYSTEM_MAX_CPUS */
};

/* The stack of the current thread. */
struct seen_stack {
	const struct stack *stack;
	bool blocks; /* it is leaving its CPU, or has just left; otherwise this is a sample */
	/* Of a sample: see struct stack_sample. */
	const struct sampled_event *event;
	uint64_t weight;
};

/* A handler begins, or with no name ends. */
struct interrupt {
	enum irq_context level;
	const char *handler;
	struct completion completes; /* what its wake-ups mean */
	bool receives_packets;
};

/*
 * The thread's cgroup runs out of its quota between now and the next reading of the quotas. Each
 * reading begins with an event for thread 0.
 */
struct spent_quota {
	int32_t tid;
	struct quota quota;
};

struct fence_wait {
	bool begins;
	const char *driver;
	uint64_t context;
	uint64_t seqno;
};

enum buffer_step_kind {
	BUFFER_QUEUED, /* handed to the driver */
	BUFFER_DONE,   /* handed back by it */
	BUFFER_DEQUEUED,
};

/* A step of a video buffer, as its queue sees it: with no device and no frame number. */
struct buffer_step {
	enum buffer_step_kind kind;
	uint32_t type;	 /* a v4l2_buf_type */
	uint64_t handle; /* of the open file; 0 if the driver does not say */
	uint32_t index;
	uint32_t in_driver; /* buffers that the driver owns after this step */
	uint32_t queued;    /* those, and the finished ones that wait to be dequeued */
	uint32_t size;
	uint64_t stamp_ns;
};

/* A buffer as the application gets it. This follows its BUFFER_DEQUEUED on the same thread. */
struct video_dequeue {
	uint32_t minor; /* below SYSTEM_MAX_MINORS */
	uint32_t type;
	uint32_t index;
	uint32_t sequence;
	uint32_t size;	   /* 0 if unknown */
	uint64_t stamp_ns; /* on a clock of the driver's choice; 0 if there is none */
	bool flagged;	   /* as damaged */
	bool from_codec;
};

struct camera_driver;

/* Which device has a minor number. */
struct video_node {
	uint32_t minor; /* below SYSTEM_MAX_MINORS */
	const char *name;
	const char *driver_name;	    /* or NULL */
	const struct camera_driver *driver; /* NULL if its habits are unknown */
};

enum capture_step_kind { CAPTURE_BEGINS, CAPTURE_ENDS, CAPTURE_SPOILT };

/* A step of a frame through the capture hardware, as its firmware tells of it some time later. */
struct capture_step {
	enum capture_step_kind kind;
	uint8_t unit;
	uint8_t channel;
	uint16_t frame;	  /* the sensor's number; some leave it 0 */
	bool ends_logged; /* a frame that has no CAPTURE_ENDS is not whole */
	int64_t time_ns;
	uint64_t stamp_ns; /* the same, on the hardware's clock */
};

enum vblank_step_kind {
	VBLANK_PASSED,
	VBLANK_AWAITED,	  /* a client asks to hear of it */
	VBLANK_DELIVERED, /* that wait has ended, or a commit has reached the screen */
};

struct vblank_step {
	enum vblank_step_kind kind;
	uint32_t crtc;	   /* its index within a device that is not named */
	uint32_t sequence; /* the count of its vblanks; 0 if it has none */
	uint64_t client;   /* 0 if nobody asked */
};

/* An engine has finished a task. */
struct job_end {
	const struct engine *engine;
	struct owner owner;
	int64_t submit_ns;
};

enum element_step_kind { ELEMENT_PASSES, ELEMENT_DROPS, ELEMENT_HOLDS, ELEMENT_STOPS };

/* What an element of a pipeline did with `count` buffers. It does not know its CPU. */
struct element_step {
	enum element_step_kind kind : 8;
	bool restarted;	  /* after a seek or a pause */
	bool untold;	  /* it may drop others without telling */
	uint32_t element; /* unique in its process */
	const char *name;
	uint32_t count;
	/* Its totals, which wrap; not with ELEMENT_HOLDS. */
	uint32_t passed;
	uint32_t dropped;
	/* Of the first buffer that it passes. All but the first time may be TIME_UNKNOWN. */
	int64_t pushed_ns; /* when its thread had it ready */
	int64_t origin_ns; /* when it left its source */
	int64_t stamp_ns;  /* on no clock */
	int64_t duration_ns;
};

enum marker_kind {
	MARKER_BEGIN,
	MARKER_END,
	MARKER_INSTANT,
	MARKER_BREAK, /* some of the track's markers may be missing here */
};

/*
 * What a program says of its own work. An end closes the latest begin of its track and cookie, and
 * of its name if it has one and a track. If the track's name is empty, each span lies on one of its
 * own name.
 */
struct marker {
	enum marker_kind kind;
	const char *name;  /* an end may have none */
	const char *track; /* one of the current process's; NULL for the current thread's own */
	uint64_t cookie;   /* tells apart spans that overlap on a track */
	bool as_thread;	   /* see struct span */
};

/* The current thread has finished a frame, and a compositor says what became of that. */
struct judged_frame {
	const struct frame_stream *stream;
	uint32_t sequence;
	uint32_t shown_in; /* the number of the display's frame, which may show several */
	enum frame_outcome outcome;
	int64_t begin_ns;
};

/* Events of the CPU, or of EVERY_CPU, are missing between these times. */
struct lost_interval {
	int64_t from_ns;
	int64_t to_ns; /* TIME_UNKNOWN if nothing says where they are missing */
};

struct system_event {
	enum system_event_kind kind;
	enum irq_context context;
	int32_t cpu; /* below SYSTEM_MAX_CPUS; or EVERY_CPU if that means nothing */
	int64_t time_ns;
	/* The thread that had the CPU. Its pid is PID_UNKNOWN unless the source knows it. */
	struct owner current;
	const struct outlet *outlet; /* for the events that come of it */
	uint64_t serial;	     /* the sorter's, to keep equal times in order */
	union {
		struct cpu_switch cpu_switch;
		struct wakeup wakeup;
		struct migration migration;
		struct seen_stack stack;
		struct interrupt interrupt;
		struct completion completion;
		struct transfer transfer;
		struct spent_quota spent;
		struct fence_wait fence_wait;
		struct buffer_step buffer;
		struct video_dequeue dequeue;
		struct video_node node;
		struct capture_step capture;
		struct vblank_step vblank;
		struct job_end job;
		struct element_step element;
		struct marker marker;
		struct judged_frame judged;
		enum thread_state state; /* that the current thread enters, off any CPU */
		struct lost_interval lost;
	};
};

/* The current thread, as events name their owner. */
static inline struct owner system_event_owner(const struct system_event *event)
{
	return owner_with_pid(event->current);
}
