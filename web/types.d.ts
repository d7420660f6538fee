// What the page makes of the data that stored.d.ts describes.

interface Extent {
	begin: number;
	end: number;
}

/** In order of begin. */
interface Sorted<Item extends Extent> {
	items: Item[];
	/** For each item, the latest end of any up to it. */
	reach: Float64Array;
}

interface Mark extends Extent {
	/** Its place in the file, which is the order in which the report met the events. */
	id: number;
	kind: MarkKind;
	track: Track;
	/** The facts without their numbers. Many marks share them, and they cost nothing to read. */
	words: Facts;
	readonly facts: Facts;
	band: Band | undefined;
	lane: number;
	/** The same, for another row. */
	copy(): Mark;
}

interface Track extends StoredTrack {
	index: number;
	/** In order of id. */
	marks: Mark[];
	/** Copies of other tracks' marks that it shows too. */
	guests: Mark[];
	summed: Sorted<Bucket>;
	row?: Row;
}

interface Bucket extends Extent {
	figures: number[];
}

/** Marks of one sort in a row, in as many lanes as they need. */
interface Band {
	kind: "holes" | "frames" | "tasks" | "phases" | "waits" | "cpu" | "states" | "samples" | "spans" | "losses";
	caption: string;
	row: Row;
	track: Track;
	lanes: Sorted<Mark>[];
	/** Of a lane. */
	usualHeight: number;
	// Set by the layout. The top counts from the row's.
	laneHeight: number;
	top: number;
	shownLanes: number;
}

/** A sample, or the part of a bucket that lies outside the windows. */
interface Piece extends Extent {
	weight: number;
	sum: number;
	min: number;
	max: number;
}

interface Line {
	/** What tells it from the others of its chart. */
	name: string;
	/** Those that it adds up. */
	tracks: Track[];
	series: Series;
	pieces: Sorted<Piece>;
}

interface Row {
	id: number;
	label: string;
	note: string;
	timeline: number;
	hue: number;
	bands: Band[];
	lines: Line[];
	/** Of a group's heading. */
	members: Row[];
	group?: Row;
	startsFolded: boolean;
	// Set by the layout. The top is on the canvas, before any scrolling.
	top: number;
	height: number;
}

interface Model {
	file: PageFile;
	data: Bulk;
	tracks: Track[];
	/** By id, groups included. */
	rows: Row[];
	groups: Row[];
	/** Where the page has every mark, and where only buckets. */
	detailed: Stretch[];
	bucketed: Stretch[];
	/** By timeline and thread id. Ids are reused, so there may be several. */
	threads: Map<string, Track[]>;
	/** Tasks and the starts of flows, by their ids. */
	origins: Map<number, Mark>;
}

/** What the user has chosen: a row, and in it a mark or a chart's time. */
interface Choice {
	row: Row;
	time: number;
	mark?: Mark;
}

/** One of the occasions that a finding tells of. */
interface Instance extends Extent {
	time: number;
	timeline: number;
	/** The gap, frame, task or fault, if the page has it. */
	mark?: Mark;
	chain: Chain;
	/** Its own chain was not kept, so the links are the finding's, without their times. */
	borrowed: boolean;
	healthy: number | null;
	rows: Row[];
}

/** A table's cell. It sorts by `value`. */
interface Cell {
	text: string;
	value?: number | null;
	open?: () => void;
	/** A bar beside the text, as shares of the cell's width. */
	bar?: { share: number; error?: number; hue?: number };
}

interface Table {
	id: string;
	title: string;
	/** A leading ">" aligns a column to the right. */
	headings: string[];
	rows: Cell[][];
	remark?: string;
	folded?: boolean;
}
