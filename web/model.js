// Turns the stored tracks and marks into rows that can be searched by time.

const TRACK_ORDER = ["losses", "frames", "engine", "thread", "counter"];
const MAX_LINES = 8;
const compareNames = new Intl.Collator("en", { numeric: true }).compare;

/**
 * @template {Extent} Item
 * @param {Item[]} items
 * @returns {Sorted<Item>}
 */
function sortedByTime(items) {
	items.sort((a, b) => a.begin - b.begin || b.end - a.end);
	return { items, longest: items.reduce((most, item) => Math.max(most, item.end - item.begin), 0) };
}

/**
 * The index of the first item that begins at or after `time`.
 * @param {Extent[]} items
 * @param {number} time
 */
export function firstFrom(items, time) {
	let low = 0, high = items.length;
	while (low < high) {
		const middle = (low + high) >> 1;
		if (items[middle].begin < time) low = middle + 1;
		else high = middle;
	}
	return low;
}

/**
 * @template {Extent} Item
 * @param {Sorted<Item>} sorted
 * @param {number} from
 * @param {number} to
 */
export function touching({ items, longest }, from, to) {
	return items.slice(firstFrom(items, from - longest), firstFrom(items, Math.floor(to) + 1))
		.filter((item) => item.end >= from);
}

/**
 * @param {Extent} extent
 * @param {number} from
 * @param {number} to
 */
export function overlap({ begin, end }, from, to) {
	return Math.max(0, Math.min(end, to) - Math.max(begin, from));
}

/**
 * The part of an item that falls in a range: all or nothing, for a moment.
 * @param {Extent} extent
 * @param {number} from
 * @param {number} to
 */
export function shareIn(extent, from, to) {
	if (extent.end === extent.begin) return Number(extent.begin >= from && extent.begin < to);
	return overlap(extent, from, to) / (extent.end - extent.begin);
}

/**
 * A counter's name without its labels.
 * @param {Track} track
 */
export function bareName({ name }) {
	return name.replace(/ \S+=.*/, "");
}

/**
 * Whether it stands for frames that never came.
 * @param {Mark} mark
 */
export function isHole(mark) {
	return mark.kind === "gap" || mark.kind === "stall";
}

/** @param {Mark} mark */
export function isLate({ kind, begin, end, row }) {
	return kind === "frame" && end - begin > (row.track.deadline_ns ?? Infinity);
}

/**
 * @param {PageData} data
 * @param {Stretch[]} detailed
 * @returns {Stretch[]}
 */
function between(data, detailed) {
	const edges = [data.from_ns, ...detailed.flat(), data.to_ns];
	return Array.from({ length: edges.length / 2 },
		(_, i) => /** @type {Stretch} */ ([edges[2 * i], edges[2 * i + 1]]))
		.filter(([begin, end]) => end > begin);
}

/**
 * @param {PageData} data
 * @param {Track} track
 * @returns {(Extent & {figures: number[]})[]} those that are not empty
 */
function storedBuckets(data, { buckets = [] }) {
	return Array.from({ length: buckets.length / 4 }, (_, i) => ({
		begin: data.from_ns + i * data.bucket_ns,
		end: data.from_ns + (i + 1) * data.bucket_ns,
		figures: buckets.slice(4 * i, 4 * i + 4),
	})).filter(({ figures }) => figures.some(Boolean));
}

/**
 * @param {Piece[]} pieces
 * @param {Stretch[]} stretches
 */
function cutPieces(pieces, stretches) {
	return stretches.flatMap(([from, to]) => pieces.filter((piece) => shareIn(piece, from, to)).map((piece) => {
		const share = shareIn(piece, from, to), begin = Math.max(piece.begin, from), end = Math.min(piece.end, to);
		return share === 1 ? piece : { ...piece, begin, end, weight: piece.weight * share, sum: piece.sum * share };
	}));
}

/**
 * @param {Model} model
 * @param {Track} track
 * @param {Series} series
 * @param {StoredValue[]} values
 * @returns {Line}
 */
function lineOf(model, track, series, values) {
	const samples = values.map(([, begin, duration, value]) => {
		const weight = duration || 1, amount = series.kind === "amount";
		const level = amount && duration ? value * 1e9 / duration : value;
		return { begin, end: begin + duration, weight, sum: amount ? value : value * weight, min: level, max: level };
	});
	const buckets = storedBuckets(model.data, track).map(
		({ begin, end, figures: [weight, sum, min, max] }) => ({ begin, end, weight, sum, min, max }));
	const exact = model.bucketed.length ? cutPieces(samples, model.detailed) : samples;
	return { track, series, pieces: sortedByTime(exact.concat(cutPieces(buckets, model.bucketed))) };
}

/**
 * @param {Row["kind"]} kind
 * @param {Track} track
 * @param {string} label
 * @returns {Row}
 */
function newRow(kind, track, label, hue = 0) {
	const note = [track.estimated && "estimated", track.timeline && "unaligned"].filter(Boolean).join(", ");
	return {
		kind, track, label, note, hue, marks: sortedByTime([]), buckets: sortedByTime([]), lines: [],
		top: 0, height: 0, laneHeight: 0, lanes: 1,
	};
}

/**
 * A track's own row, and those of its queue and phases if it has any.
 * @param {PageData} data
 * @param {Track} track
 * @param {StoredMark[]} stored
 */
function markRows(data, track, stored) {
	const main = newRow("marks", track, track.name);
	const queue = newRow("queue", track, "queued"), phases = newRow("phases", track, "phases");
	for (const [, begin, duration, kind, name, facts] of stored) {
		const row = kind === "queue" ? queue : kind === "phase" ? phases : main;
		row.marks.items.push({ begin, end: begin + duration, kind, name, facts, row, lane: 0 });
	}
	main.buckets = sortedByTime(storedBuckets(data, track).map(
		({ begin, end, figures: [count, busy, lost, late] }) => ({ begin, end, count, busy, lost, late })));
	const rows = [main, phases, queue].filter((row) => row === main || row.marks.items.length);
	for (const row of rows) row.marks = sortedByTime(row.marks.items);
	return rows;
}

/**
 * Series share a chart if they have one title, or else one quantity, and are drawn in one unit.
 * Charts of nothing but zeros come last.
 * @param {Line[]} lines
 */
function chartRows(lines) {
	/** @type {Map<string, Row>} */
	const open = new Map();
	/** @type {Row[]} */
	const rows = [];
	for (const line of lines.sort((a, b) => compareNames(a.track.name, b.track.name))) {
		const { series, track } = line;
		const alone = series.kind === "distribution" || series.quantity === "load";
		const label = series.title ?? (alone ? null : series.quantity) ?? bareName(track);
		const key = JSON.stringify([label, series.kind, series.unit, series.momentary, series.display,
			series.rendering, series.composition, track.timeline]);
		let row = open.get(key);
		if (!row || row.lines.length === MAX_LINES) {
			row = newRow("chart", track, label, rows.length);
			open.set(key, row);
			rows.push(row);
		}
		row.lines.push(line);
	}
	/** @param {Row} row */
	const idle = (row) => Number(row.lines.every(({ pieces }) => pieces.items.every((piece) => !piece.sum)));
	return rows.sort((a, b) => idle(a) - idle(b));
}

/** @param {Row[]} rows */
function arrowsOf(rows) {
	const marks = rows.flatMap((row) => row.kind === "marks" ? row.marks.items : []);
	/** @type {Map<number | undefined, Mark>} Tasks and flows are numbered from one supply. */
	const origins = new Map();
	for (const mark of marks) origins.set(mark.facts.task ?? mark.facts.flow_out, mark);
	const arrows = [];
	for (const to of marks) {
		for (const id of to.facts.waits?.map(([task]) => task) ?? [to.facts.flow_in]) {
			const from = id && origins.get(id);
			if (from) arrows.push({ from, to, begin: Math.min(from.end, to.begin), end: Math.max(from.end, to.begin) });
		}
	}
	return sortedByTime(arrows);
}

/**
 * Engines stand in the order in which they first worked, which is mostly the pipeline's.
 * @param {Row} a
 * @param {Row} b
 */
function compareTracks(a, b) {
	/** @param {Row} row */
	const start = (row) => row.track.kind === "engine" ? startOfWork(row) : 0;
	return a.track.timeline - b.track.timeline ||
		TRACK_ORDER.indexOf(a.track.kind) - TRACK_ORDER.indexOf(b.track.kind) ||
		start(a) - start(b) || compareNames(a.label, b.label);
}

/** @param {Row} row */
function startOfWork(row) {
	return (row.buckets.items[0] ?? row.marks.items[0])?.begin ?? 0;
}

/** @param {PageData} data */
export function buildModel(data) {
	/** @param {number} time */
	const clamp = (time) => Math.min(Math.max(time, data.from_ns), data.to_ns);
	/** @type {Stretch[]} */
	const detailed = data.windows?.map(([begin, end]) => [clamp(begin), clamp(end)]) ?? [[-Infinity, Infinity]];
	/** @type {Model} */
	const model = { data, rows: [], height: 0, detailed, bucketed: between(data, detailed), arrows: sortedByTime([]) };
	/** @type {PageData["marks"][]} */
	const stored = data.tracks.map(() => []);
	for (const mark of data.marks) stored[mark[0]].push(mark);

	const groups = data.tracks.flatMap((track, i) =>
		track.series ? [] : [markRows(data, track, /** @type {StoredMark[]} */ (stored[i]))]);
	groups.sort((a, b) => compareTracks(a[0], b[0]));
	groups.filter(([row]) => ["engine", "thread"].includes(row.track.kind))
		.forEach((rows, hue) => rows.forEach((row) => { row.hue = hue; }));
	const lines = data.tracks.flatMap((track, i) =>
		track.series ? [lineOf(model, track, track.series, /** @type {StoredValue[]} */ (stored[i]))] : []);
	model.rows = [...groups.flat(), ...chartRows(lines.filter((line) => line.pieces.items.length))]
		.sort((a, b) => a.track.timeline - b.track.timeline);
	model.arrows = arrowsOf(model.rows);
	return model;
}
