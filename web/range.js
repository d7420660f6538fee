// The statistics of a range of time.
import { binValue, sumBins } from "./bins.js";
import { element, table } from "./dom.js";
import { counted, formatDuration, formatMoment, formatQuantity } from "./format.js";
import { isHole, isLate, overlap, shareIn, touching } from "./model.js";

/**
 * @param {Stretch[]} stretches
 * @param {Stretch} range
 * @returns {Stretch[]}
 */
function partsWithin(stretches, [from, to]) {
	return stretches.flatMap(([begin, end]) =>
		overlap({ begin, end }, from, to) ? [[Math.max(begin, from), Math.min(end, to)]] : []);
}

/**
 * A union for each of an engine's units, as in the report.
 * @param {Mark[]} marks in order
 * @param {Stretch} range
 */
function coveredTime(marks, [from, to]) {
	/** @type {Map<number | undefined, number>} */
	const reachedByUnit = new Map();
	let covered = 0;
	for (const mark of marks) {
		const reached = reachedByUnit.get(mark.facts.unit) ?? from;
		covered += overlap(mark, reached, to);
		reachedByUnit.set(mark.facts.unit, Math.max(reached, mark.end));
	}
	return covered;
}

/**
 * Marks count where they begin. A bucket counts by the share of it that is in the range.
 * @param {Model} model
 * @param {Row} row
 * @param {Stretch} range
 */
function tally(model, row, range) {
	const sums = { count: 0, busy: 0, lost: 0, late: 0, durations: /** @type {number[]} */ ([]) };
	for (const part of partsWithin(model.detailed, range)) {
		const marks = touching(row.marks, ...part);
		sums.busy += coveredTime(marks.filter((mark) => !mark.facts.state), part);
		for (const mark of marks.filter(({ begin }) => begin >= part[0])) {
			sums.lost += mark.facts.missing ?? mark.facts.records ?? 0;
			if (isHole(mark)) continue;
			sums.count++;
			sums.late += Number(isLate(mark));
			const timed = mark.kind === "frame" ? "latency_ns" in mark.facts : ["task", "span"].includes(mark.kind);
			if (timed && !mark.facts.state) sums.durations.push(mark.end - mark.begin);
		}
	}
	for (const part of partsWithin(model.bucketed, range)) {
		for (const bucket of touching(row.buckets, ...part)) {
			const share = shareIn(bucket, ...part);
			sums.count += share * bucket.count;
			sums.busy += share * Math.min(bucket.busy, model.data.bucket_ns * row.track.capacity);
			sums.lost += share * bucket.lost;
			sums.late += share * bucket.late;
		}
	}
	return sums;
}

/**
 * @param {Model} model
 * @param {Row} row
 * @param {Stretch} range
 * @param {boolean} exact
 * @returns {string[][]}
 */
function markStatistics(model, row, range, exact) {
	const { count, busy, lost, late, durations } = tally(model, row, range), { kind, name, capacity } = row.track;
	if (!count && !busy && !lost) return [];
	const noun = kind === "frames" ? "frame" : kind === "engine" ? "task" : "event";
	const parts = [counted(count, noun)], share = formatQuantity(100 * busy / capacity / (range[1] - range[0]), "%");
	if (kind === "frames") parts.push(`${Math.round(lost)} dropped`, `${Math.round(late)} late`);
	else if (lost) parts.push(`${counted(lost, "record")} or more`);
	else if (busy) parts.push(`${kind === "engine" ? "busy" : "covering"} ${share}`);
	const sorted = exact ? Float64Array.from(durations).sort() : new Float64Array();
	const mean = sorted.reduce((a, b) => a + b, 0) / sorted.length;
	const spread = [mean, sorted.at(0) ?? null, sorted.at(-1) ?? null].map(formatDuration);
	return [[row.note ? `${name} (${row.note})` : name, parts.join(", "), ...spread]];
}

/**
 * @param {Line} line
 * @param {Stretch} range
 * @returns {string[][]}
 */
function lineStatistics(line, [from, to]) {
	const [bin] = sumBins(line, from, to - from, 1), { kind, unit, momentary } = line.series;
	if (!bin.weight) return [];
	const amount = kind === "amount", shown = amount ? `${unit ?? ""}/s` : unit;
	const extremes = amount && momentary ? [null, null] : [bin.min, bin.max];
	return [[
		line.track.estimated ? `${line.track.name} (estimated)` : line.track.name,
		amount ? formatQuantity(bin.sum, unit) : "",
		...[binValue(bin, line.series, "average"), ...extremes].map((value) => formatQuantity(value, shown)),
	]];
}

/**
 * @param {Model} model
 * @param {Stretch} range
 */
export function describeRange(model, range) {
	const [from, to] = range, step = (to - from) / 100, exact = !partsWithin(model.bucketed, range).length;
	const rows = model.rows.flatMap((row) => row.kind === "marks" ? markStatistics(model, row, range, exact) :
		row.lines.flatMap((line) => lineStatistics(line, range)));
	const place = `from ${formatMoment(from, step)} to ${formatMoment(to, step)}`;
	return [
		element("h3", "", `${formatDuration(to - from)}, ${place}`),
		element("p", "remark", exact ? "" : "Approximate: part of this range is held as buckets only."),
		table(["Track", "In the range", "Mean", "Min", "Max"], rows),
	];
}
