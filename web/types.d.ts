// Times are nanoseconds from the start of their timeline.

// What src/output/html/html.c writes.

interface PageData {
	report: Summary;
	figures: string;
	from_ns: number;
	to_ns: number;
	bucket_ns: number;
	/** 0 unless counters were left out. */
	counter_limit: number;
	tracks: Track[];
	/** Where no mark is missing; null if none is missing anywhere. */
	windows: Stretch[] | null;
	marks: (StoredMark | StoredValue)[];
}

type Stretch = [begin: number, end: number];
type StoredMark = [track: number, begin: number, duration: number, kind: string, name: string, facts: Facts];
type StoredValue = [track: number, begin: number, duration: number, value: number];

interface Facts {
	state?: "truncated" | "submit_only";
	task?: number;
	unit?: number;
	/** The task is 0 if it was not seen. */
	waits?: [task: number, engine: string | null][];
	flow_out?: number;
	flow_in?: number;
	sequence?: number;
	missing?: number;
	damage?: string;
	records?: number;
	[key: string]: unknown;
}

interface Track {
	kind: "frames" | "engine" | "thread" | "counter" | "losses";
	name: string;
	/** Other than 0 if unaligned. */
	timeline: number;
	method: string | null;
	/** Units that work side by side. */
	capacity: number;
	estimated: boolean;
	deadline_ns: number | null;
	series?: Series;
	/** Four figures for each: see struct bucket. */
	buckets?: number[];
}

interface Series {
	kind: "amount" | "level" | "distribution";
	momentary: boolean;
	description: string | null;
	quantity: string | null;
	unit: string | null;
	aggregate: boolean;
	title: string | null;
	rendering: string | null;
	composition: string | null;
	display: string | null;
	colour: number;
}

/** The parts of `report -f json` that the page uses. */
interface Summary {
	clock: string | null;
	duration_ns: number;
	inputs: { name: string; source: string; aligned: boolean }[];
	findings: Finding[];
	bounds: { text: string; advice: string | null }[];
	loads: { name: string; estimated: boolean; tasks: number | null; load_percent: number | null; clock_hz: number | null }[];
	frame_streams: { name: string; frames: number; dropped: number | null; damaged: number; fps: number | null; latency_ns: { max: number | null; p50: number | null } }[];
	losses: { source: string; input: string | null; records: number | null; reason: string }[];
	notes: { text: string }[];
}

interface Finding {
	kind: string;
	text: string;
	time_ns: number | null;
	evidence: { name: string; value: number | null; unit: string | null }[];
}

// What the page makes of it.

interface Extent {
	begin: number;
	end: number;
}

/** In order of begin. */
interface Sorted<Item extends Extent> {
	items: Item[];
	longest: number;
}

interface Mark extends Extent {
	kind: string;
	name: string;
	facts: Facts;
	row: Row;
	lane: number;
}

interface Bucket extends Extent {
	count: number;
	busy: number;
	lost: number;
	late: number;
}

/** A sample, or the part of a bucket that lies outside the windows. */
interface Piece extends Extent {
	weight: number;
	sum: number;
	min: number;
	max: number;
}

interface Line {
	track: Track;
	series: Series;
	pieces: Sorted<Piece>;
}

interface Row {
	kind: "marks" | "queue" | "phases" | "chart";
	track: Track;
	label: string;
	note: string;
	hue: number;
	marks: Sorted<Mark>;
	buckets: Sorted<Bucket>;
	lines: Line[];
	top: number;
	height: number;
	laneHeight: number;
	lanes: number;
}

interface Model {
	data: PageData;
	rows: Row[];
	height: number;
	detailed: Stretch[];
	bucketed: Stretch[];
	arrows: Sorted<Extent & { from: Mark; to: Mark }>;
}
