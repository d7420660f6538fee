// Says what lies at a place on the timeline.
import { binLength, binUnit, binValue, chartStyle, sumBins } from "./bins.js";
import { factSheet } from "./dom.js";
import { markTitle } from "./draw_lanes.js";
import { formatCount, formatDuration, formatMoment, formatQuantity } from "./format.js";
import { RULER_HEIGHT, markTop } from "./layout.js";
import { isLate, touching } from "./model.js";
/** @import { View } from "./view.js" */

const REACH_PIXELS = 5;
const UNLISTED_FACTS = ["task", "flow_in", "flow_out", "waits", "sequence", "missing"];
/** @type {Record<string, string>} */
const WORDING = {
	truncated: "its begin or its end was not seen",
	submit_only: "only its submit was logged",
	no_buffer: "the driver had no buffer",
	driver: "the driver had a buffer",
};

/**
 * @param {string} key
 * @param {unknown} value
 */
function describeFact(key, value) {
	const term = key.replace(/_ns$/, "").replaceAll("_", " ");
	if (key.endsWith("_ns")) return [term, formatDuration(Number(value))];
	return [term, (key === "state" || key === "cause" ? WORDING[String(value)] : null) ?? String(value)];
}

/** @param {Mark} mark */
export function describeMark(mark) {
	const { facts, kind, row: { track } } = mark;
	const pairs = [["at", formatMoment(mark.begin, 1e3)]];
	if (mark.end > mark.begin && kind !== "frame")
		pairs.push([facts.state ? "at least" : "duration", formatDuration(mark.end - mark.begin)]);
	for (const [key, value] of Object.entries(facts))
		if (!UNLISTED_FACTS.includes(key)) pairs.push(describeFact(key, value));
	if (facts.waits) pairs.push(["waited for", facts.waits.map(([, engine]) => engine ?? "an unseen task").join(", ")]);
	if (isLate(mark)) pairs.push(["late after", formatDuration(track.deadline_ns)]);
	if (track.estimated) pairs.push(["estimated", track.method ?? "yes"]);
	if (track.timeline) pairs.push(["unaligned", "its times count from its own start"]);
	const title = kind === "queue" ? "queued" : mark.name === track.name ? kind : markTitle(mark);
	return factSheet(`${track.name}: ${title}`, pairs);
}

/**
 * @param {Track} track
 * @param {Bucket} bucket
 */
function describeBucket(track, { begin, end, count, busy, lost, late }) {
	const pairs = [["at", formatMoment(begin)], ["events", formatCount(count)]];
	if (busy) pairs.push(["sum of durations", formatDuration(busy)]);
	if (lost) pairs.push([track.kind === "frames" ? "dropped" : "records", formatCount(lost)]);
	if (late) pairs.push(["late", formatCount(late)]);
	return factSheet(`${track.name}: a bucket of ${formatDuration(end - begin)}`, pairs);
}

/**
 * @param {View} view
 * @param {Row} row
 * @param {number} time
 */
function describeChart(view, row, time) {
	const { display, rendering } = chartStyle(row.lines);
	const length = binLength(row.lines, view.pixel) * (rendering === "dots" ? 2 * REACH_PIXELS : 1);
	const from = rendering === "dots" ? time - length / 2 : Math.floor(time / length) * length;
	const { unit, suffix } = binUnit(row.lines, length);
	return factSheet(`${row.label} at ${formatMoment(time, view.pixel)}`, row.lines.map((line) => {
		const value = binValue(sumBins(line, from, length, 1)[0], line.series, display);
		const figure = `${formatQuantity(value, unit)}${suffix}${line.track.estimated ? ", estimated" : ""}`;
		return [line.track.name, Number.isNaN(value) ? "unknown" : figure];
	}));
}

/**
 * @param {View} view
 * @param {Row} row
 * @param {number} time
 * @param {number} y within the rows
 */
function nearestMark(view, row, time, y) {
	const reach = REACH_PIXELS * view.pixel;
	/** @param {Mark} mark */
	const distance = (mark) => Math.max(mark.begin - time, time - mark.end, 0);
	return touching(row.marks, time - reach, time + reach)
		.filter((mark) => row.lanes === 1 || (y >= markTop(mark) && y < markTop(mark) + row.laneHeight))
		.sort((a, b) => distance(a) - distance(b)).at(0);
}

/**
 * @param {View} view
 * @param {number} x
 * @param {number} y on the canvas
 * @returns {{mark?: Mark, sheet?: HTMLElement[]}}
 */
export function probe(view, x, y) {
	const time = view.time(x), down = y + view.scroll;
	const row = view.model.rows.find(({ top, height }) => down >= top && down < top + height);
	if (!row || y < RULER_HEIGHT) return {};
	if (x < view.left) {
		const tracks = row.kind === "chart" ? row.lines.map((line) => line.track) : [row.track];
		const pairs = tracks.map(({ name, method, series }) =>
			[name, [series?.description, method].filter(Boolean).join("; ")]);
		return { sheet: factSheet(row.track.series ? row.label : row.track.name, pairs.filter((pair) => pair[1])) };
	}
	if (row.kind === "chart") return { sheet: describeChart(view, row, time) };
	if (view.model.bucketed.some(([from, to]) => time >= from && time <= to)) {
		const bucket = touching(row.buckets, time, time).at(0);
		return { sheet: bucket && describeBucket(row.track, bucket) };
	}
	const mark = nearestMark(view, row, time, down);
	return { mark, sheet: mark && describeMark(mark) };
}
