// What src/output/html/ writes. Times are nanoseconds from the start of their timeline.

interface PageFile {
	verdict: { text: string; tone: string }[];
	findings: { text: string; remarks: string[]; advice: string | null }[];
	/** Packed: the JSON of `Bulk`. */
	bulk: string;
	/** Packed: see detail.c. */
	marks: string;
}

interface Bulk {
	report: Summary;
	/** As --deadline gave it. */
	deadline_ns: number | null;
	of_one_process: boolean;
	/** One for each finding. */
	stories: { timeline: number; series: string | null; chain: Chain; instances: StoredInstance[] }[];
	from_ns: number;
	to_ns: number;
	/** The kinds of track that passed their limit. */
	left_out: TrackKind[];
	tracks: StoredTrack[];
	/** Where no mark is missing; null if none is missing anywhere. */
	windows: Stretch[] | null;
	shapes: [track: number, kind: MarkKind, facts: Facts][];
	/** Of the whole run, if there are windows: the samples of an event, or with none the sleeps. */
	profile: [track: number, stack: number, event: string | null, count: number, weight: number][];
	/** Pairs of a function, and of how many stacks back its caller is. Stacks count from 1. */
	stacks: number[];
	functions: Call[];
}

type Stretch = [begin: number, end: number];
type Call = [name: string, object: string | null, inKernel: boolean];

interface StoredInstance {
	stream: string;
	time_ns: number | null;
	healthy_ns: number | null;
	/** Its chain is the finding's. */
	told: boolean;
	/** It has no links past their limit. */
	chain: Chain;
}

interface Chain {
	begin_ns: number | null;
	end_ns: number | null;
	links: ChainLink[];
}

interface ChainLink {
	kind: string;
	subject: string;
	deed: string;
	calls: string;
	tid: number | null;
	cpu: number | null;
	resource: string | null;
	element: string | null;
	duration_ns: number | null;
	usual_ns: number | null;
	stack: number;
	stretches: Stretch[];
}

type TrackKind = "frames" | "engine" | "cpu" | "losses" | "element" | "states" | "spans" | "samples" | "counter";

interface StoredTrack {
	kind: TrackKind;
	name: string;
	/** Other than 0 if unaligned. */
	timeline: number;
	/** Of its timeline. */
	end_ns: number;
	pid: number | null;
	tid: number | null;
	thread: string | null;
	/** It is shared by all that passed the limit. */
	is_rest: boolean;
	method: string | null;
	/** Units that work side by side. */
	capacity: number;
	estimated: boolean;
	stream?: { kind: string; deadline_ns: number | null; judged: boolean; gaps_in_doubt: boolean };
	series?: Series;
	bucket_ns?: number;
	/**
	 * Four figures for each, as in buckets.h. Frames: received, dropped, late, damaged. Threads and
	 * CPUs: running, runnable, sleeping, unknown. Counters: weight, sum, min, max. Others: count, busy, lost.
	 */
	buckets?: number[];
}

interface Series {
	name: string;
	labels: Record<string, string>;
	kind: "amount" | "level" | "distribution";
	engine: string | null;
	description: string | null;
	quantity: string | null;
	unit: string | null;
	/** Which of a master's bytes it counts. */
	traffic: "read" | "written" | "both" | null;
	peak: number | null;
	aggregate: boolean;
	held: boolean;
	momentary: boolean;
	/** The report's figure is not a sum of its marks. */
	from_glimpses: boolean;
	title: string | null;
	rendering: string | null;
	composition: string | null;
	display: string | null;
	colour: number;
}

type ThreadState = "running" | "runnable" | "sleeping" | "blocked" | "stopped" | "unknown";
type MarkKind =
	| ThreadState
	| "idle"
	| "stack"
	| "task"
	| "phase"
	| "fence_wait"
	| "engine_wait"
	| "wait"
	| "span"
	| "instant"
	| "frame"
	| "gap"
	| "stall"
	| "loss"
	| "value";

/** Beside these, a mark has the details of the CSV export. What is unknown is left out. */
interface Facts {
	name?: string;
	owner?: string;
	state?: "truncated" | "submit_only";
	/** Another track that shows it: its CPU's or its element's. */
	also_on?: number;
	stack?: number;
	/** Of a stack sample, with how much of it the sample stands for. */
	event?: string;
	weight?: number;

	// Tasks. `after0` and so on are the tasks that it waited for.
	task?: number;
	unit?: number;
	waited_for?: string;
	queued_ns?: number;
	fence_wait_ns?: number;
	engine_wait_ns?: number;
	/** From the first to the last that was seen of an incomplete one. */
	seen_ns?: number;

	// Spans.
	source?: string;
	process?: string;
	process_serial?: number;
	track?: string;
	own_ns?: number;
	flow_out?: number;
	flow_in?: number;
	message?: string;

	// Frames, gaps and stalls.
	sequence?: number;
	latency_ns?: number;
	damage?: string;
	absent?: boolean;
	/** By its compositor, if its stream is `judged`. */
	judged_late?: boolean;
	/** Left out if the frames before it were counted. */
	continuity?: string;
	interval_ns?: number;
	beat_ns?: number;
	missing_before?: number;
	dropped_before?: number;
	missing?: number;
	after_sequence?: number;
	dropped_upstream?: number;
	counted_at_ns?: number;
	cause_kind?: string;
	cause_thread?: string;
	cause_resource?: string;
	starved_ns?: number;
	over?: boolean;

	// A thread's states.
	goes_on?: boolean;
	waker?: number;
	by_interrupt?: boolean;
	completed?: string;
	completed_name?: string;
	awaited?: string;
	awaited_name?: string;

	// Values: see struct sample.
	value?: number;
	reason?: string;
	moment?: boolean;
	divisible?: boolean;
	slice?: boolean;
	estimated?: boolean;
	excess?: number;
	divisor?: number;
	ci95?: number;
	bias95?: number;
	observed?: number;
	count?: number;
	min?: number;
	max?: number;

	[key: string]: unknown;
}

// The parts of `report -f json` that the page uses. The figures of a range take the same form.

type Figure = number | null;

interface Stats {
	mean: Figure;
	p95: Figure;
	max: Figure;
}

interface Figures {
	frame_streams: StreamFigures[];
	engines: EngineFigures[];
	spans: SpanFigures[];
	threads: ThreadFigures[];
	cpus: { cpu: number; running_ns: number; idle_ns: number }[];
	counters: CounterFigures[];
	masters: MasterFigures[];
	profile: ProfileFigures | null;
	other_profiles: ProfileFigures[];
}

/** With no weights, each sample weighs 1. */
interface ProfileFigures {
	event: string;
	samples: number;
	weight: Figure;
	functions: FunctionFigures[];
	objects: { name: string | null; samples: number; weight: Figure }[];
}

interface Summary extends Figures {
	duration_ns: number | null;
	inputs: { name: string; source: string; aligned: boolean }[];
	findings: { kind: string; time_ns: Figure; evidence: { name: string; value: Figure; unit: string | null }[] }[];
	loads: (LoadFigures & {
		method: string | null;
		clock_hz: Figure;
		queues: LoadFigures[];
		processes: LoadFigures[];
	})[];
	critical_paths: {
		count: number;
		limit: string | null;
		stages: { engine: string; queue_ns: Stats; run_ns: Stats; late: number }[];
	}[];
	event_kinds: { input: string; name: string; count: number; used: boolean }[];
	losses: { source: string; input: string | null; records: Figure; reason: string }[];
	notes: { source: string | null; text: string }[];
}

interface LoadFigures {
	name: string | null;
	pid?: Figure;
	estimated: boolean;
	load_percent: Figure;
	busy_ns: Figure;
	memory_bytes?: Figure;
}

interface StreamFigures {
	name: string;
	kind: string;
	frames: number;
	dropped: Figure;
	damaged: number;
	late_count: number;
	fps: Figure;
	latency_ns: Stats;
	gaps: { time_ns: Figure; after_sequence: number; missing: number; starved_ns: Figure }[];
}

interface EngineFigures {
	name: string;
	estimated: boolean;
	tasks: number;
	busy_percent: Figure;
	wait_ns: Stats;
	fence_wait_ns: Stats;
	engine_wait_ns: Stats;
	run_ns: Stats;
	phases: { name: string; run_ns: Stats }[];
}

interface SpanFigures {
	name: string;
	pid: Figure;
	process: string | null;
	count: number;
	truncated: number;
	asynchronous: boolean;
	total_ns: Figure;
	run_ns: Stats;
}

interface ThreadFigures {
	pid: Figure;
	tid: Figure;
	name: string | null;
	running_ns: number;
	runnable_ns: number;
	sleeping_ns: number;
	unknown_ns: number;
}

interface CounterFigures {
	name: string;
	labels: Record<string, string>;
	kind: Series["kind"];
	engine: string | null;
	quantity: string | null;
	unit: string | null;
	estimated: boolean;
	coverage: number;
	reason: string | null;
	total?: Figure;
	rate?: Figure;
	ci95?: Figure;
	count?: Figure;
	last?: Figure;
	min?: Figure;
	mean?: Figure;
	max?: Figure;
	/** Only of a range: the report's figure may differ. */
	approximate?: boolean;
}

interface MasterFigures {
	name: string;
	aggregate: boolean;
	read: Figure;
	written: Figure;
	total: Figure;
	ci95: Figure;
	estimated: boolean;
	whole: boolean;
}

interface FunctionFigures {
	name: string | null;
	object: string | null;
	self_samples: number;
	total_samples: number;
	self_weight: Figure;
	total_weight: Figure;
}
