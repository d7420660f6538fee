// Says what a mark, a bucket or a place in a chart is.
import { binLength, binUnit, binValue, chartStyle, sumBins } from "./bins.js";
import { factSheet } from "./dom.js";
import { formatCount, formatDuration, formatMoment, formatQuantity } from "./format.js";
import { lengthOf, touching } from "./lists.js";
import { isLate, markTitle, threadLabel } from "./marks.js";
import { threadAt } from "./model.js";

const REACH_PIXELS = 5;
/** These are in the title, are drawn, or serve only the sums. */
const UNLISTED_FACTS = new RegExp(
	"^(name|task|after\\d|flow_in|flow_out|sequence|missing|also_on|stack|weight|goes_on|" +
		"source|process|process_serial|seen_ns|continuity|beat_ns|\\w+_before|counted_at_ns|over|track|judged_late|" +
		"waker|by_interrupt|completed|completed_name|awaited|awaited_name|queued_ns)$",
);
/** @type {Record<string, string>} */
const TERMS = {
	owner: "process",
	own_ns: "without the elements after it",
	interval_ns: "since the frame before",
	engine_wait_ns: "wait for the engine",
	fence_wait_ns: "wait for fences",
	dropped_upstream: "of those, dropped upstream",
};
/** @type {Record<string, string>} */
const WORDING = {
	truncated: "its begin or its end was not seen",
	submit_only: "only its submit was logged",
	no_buffer: "the driver had no buffer",
	driver: "the driver had a buffer",
};
/** @type {Record<string, string>} */
const COMPLETIONS = {
	timer: "a timer",
	request: "a disk request",
	frame: "a frame",
	job: "a job",
	vblank: "a vblank",
	interrupt: "an interrupt",
};
/** @type {Partial<Record<TrackKind, string[]>>} */
const BUCKET_TERMS = {
	frames: ["received", "dropped", "late", "damaged"],
	states: ["running_ns", "runnable_ns", "sleeping_ns", "unknown_ns"],
	cpu: ["running_ns", "", "idle_ns"],
};

/**
 * @param {string} key
 * @param {unknown} value
 */
function describeFact(key, value) {
	const term = TERMS[key] ?? key.replace(/_ns$/, "").replaceAll("_", " ");
	if (key.endsWith("_ns")) return [term, formatDuration(Number(value))];
	return [term, (key === "state" || key === "cause" ? WORDING[String(value)] : null) ?? String(value)];
}

/**
 * @param {Model} model
 * @param {Mark} mark
 */
function describeWakeup(model, { facts, track, end }) {
	const { waker, by_interrupt, completed, completed_name, awaited, awaited_name } = facts;
	/** @type {(kind: string, name?: string) => string} */
	const completion = (kind, name) => `${COMPLETIONS[kind]}${name ? ` (${name})` : ""}`;
	const thread = waker && threadLabel(threadAt(model, track.timeline, waker, end)?.thread, waker);
	return [
		...(awaited ? [["waiting for", completion(awaited, awaited_name)]] : []),
		...(thread || by_interrupt ? [["woken by", thread || "an interrupt"]] : []),
		...(completed ? [["woken after", completion(completed, completed_name)]] : []),
	];
}

/**
 * @param {Model} model
 * @param {Mark} mark
 */
export function describeMark(model, mark) {
	const { facts, kind, track, band } = mark;
	const pairs = [["at", formatMoment(mark.begin, 1e3)]];
	if (lengthOf(mark) && kind !== "frame")
		pairs.push([facts.state ? "at least" : "duration", formatDuration(lengthOf(mark))]);
	if (kind === "running") pairs.push(["on", model.tracks[facts.also_on ?? -1]?.name ?? "a CPU"]);
	if (facts.queued_ns && facts.engine_wait_ns === undefined)
		pairs.push(["wait for fences or the engine", formatDuration(facts.queued_ns)]);
	for (const [key, value] of Object.entries(facts))
		if (!UNLISTED_FACTS.test(key)) pairs.push(describeFact(key, value));
	pairs.push(...describeWakeup(model, mark));
	if (kind === "span" && track.row !== band?.row) pairs.push(["thread", track.row?.label ?? track.name]);
	if (facts.judged_late) pairs.push(["late", "by its compositor's word"]);
	else if (isLate(mark)) pairs.push(["late after", formatDuration(track.stream?.deadline_ns ?? null)]);
	if (track.estimated) pairs.push(["estimated", track.method ?? "yes"]);
	if (track.timeline) pairs.push(["unaligned", "its times count from its own start"]);
	const label = band?.row.label ?? track.name;
	const title = markTitle(mark);
	return factSheet(`${label}: ${title === label ? kind : title}`, pairs);
}

/**
 * @param {Band} band
 * @param {Bucket} bucket
 */
export function describeBucket({ track, row }, bucket) {
	const terms = BUCKET_TERMS[track.kind] ?? ["events", "sum_of_durations_ns", "records"];
	const pairs = bucket.figures.flatMap((value, i) =>
		value ? [describeFact(terms[i], terms[i].endsWith("_ns") ? value : formatCount(value))] : [],
	);
	return factSheet(`${row.label}: a bucket of ${formatDuration(lengthOf(bucket))}`, [
		["at", formatMoment(bucket.begin)],
		...pairs,
	]);
}

/**
 * @param {Row} row
 * @param {number} time
 * @param {number} pixel the time that one covers
 */
export function describeChart(row, time, pixel) {
	const { display, rendering } = chartStyle(row.lines);
	const length = binLength(row.lines, pixel) * (rendering === "dots" ? 2 * REACH_PIXELS : 1);
	const from = rendering === "dots" ? time - length / 2 : Math.floor(time / length) * length;
	const { unit, suffix } = binUnit(row.lines, length);
	return factSheet(
		`${row.label} at ${formatMoment(time, pixel)}`,
		row.lines.map((line) => {
			const [track] = line.tracks;
			const value = binValue(sumBins(line, from, length, 1)[0], line.series, display);
			const reason =
				Number.isNaN(value) && track.marks.find(({ begin, end }) => begin <= time && end >= time)?.words.reason;
			const figure =
				track.estimated && line.series.kind === "amount" && value <= 0
					? "not seen"
					: `${track.estimated ? "≈ " : ""}${formatQuantity(value, unit)}${suffix}`;
			return [line.name || track.name, Number.isNaN(value) ? `unknown${reason ? `: ${reason}` : ""}` : figure];
		}),
	);
}

/**
 * The nearest first.
 * @param {Band} band
 * @param {number} time
 * @param {number} pixel
 * @param {number} [lane] all of them, if none is given
 */
export function marksNear({ lanes }, time, pixel, lane) {
	/** @param {Mark} mark */
	const distance = (mark) => Math.max(mark.begin - time, time - mark.end, 0);
	const reach = REACH_PIXELS * pixel;
	return (lane === undefined ? lanes : [lanes[lane]])
		.flatMap((each) => touching(each, time - reach, time + reach))
		.sort((a, b) => distance(a) - distance(b));
}
