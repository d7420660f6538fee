// Finds a healthy frame, or a usual task or span, to set beside a bad one.
import { firstWhere, highest, lengthOf } from "./lists.js";
import { isHole, isLate } from "./marks.js";
import { isDetailed } from "./model.js";

/** So many frames in a row must come on time to count as healthy. */
const HEALTHY_RUN = 5;

/**
 * The longest run of frames that came on time; none, if that is too short.
 * @param {Mark[]} frames
 */
function healthyRun(frames) {
	/** @type {Mark[][]} */
	const runs = [[]];
	for (const frame of frames) {
		const { words } = frame;
		const run = runs[runs.length - 1];
		const follows = frame.end - (run.at(-1) ?? frame).end < HEALTHY_RUN * (frame.facts.interval_ns ?? Infinity);
		if (isLate(frame) || words.damage || words.continuity || "missing_before" in words || !follows) runs.push([]);
		else run.push(frame);
	}
	const longest = highest(runs, (run) => run.length) ?? [];
	return longest.length >= HEALTHY_RUN ? longest : [];
}

/**
 * For how long after a time a stream had no fault.
 * @param {Track} stream
 * @param {number} time
 */
export function healthyLength({ marks }, time) {
	return marks
		.filter((mark) => mark.end > time && (isHole(mark) || isLate(mark) || mark.words.damage))
		.reduce((least, { begin }) => Math.min(least, Math.max(begin - time, 0)), Infinity);
}

/**
 * Whether the page shows that a stream had no fault in that time.
 * @param {Model} model
 * @param {Track} stream
 * @param {Stretch} stretch
 */
export function isTroubleFree(model, stream, [from, to]) {
	return isDetailed(model, [from, to]) && healthyLength(stream, from) >= to - from;
}

/**
 * How far it is from a stretch to the same point after a healthy frame, or from a task or span to the median one.
 * @param {Model} model
 * @param {Mark} mark
 * @param {Stretch} stretch
 * @param {number | null} healthy when a frame came that the analysis took as healthy
 */
export function shiftToHealthy(model, mark, [from, to], healthy = null) {
	if (mark.track.stream) {
		const frames = mark.track.marks.filter(({ kind }) => kind === "frame");
		const before = frames[Math.max(firstWhere(frames.length, (i) => frames[i].end > from) - 1, 0)];
		const run = healthyRun(frames);
		const shifts = [healthy, run[run.length >> 2]?.end, run[0]?.end].flatMap((time) =>
			typeof time === "number" && before && isDetailed(model, [time, time]) ? time - before.end : [],
		);
		return (
			shifts.find((shift) => isTroubleFree(model, mark.track, [from + shift, to + shift])) ??
			highest(shifts, (shift) => healthyLength(mark.track, from + shift))
		);
	}
	if (mark.kind !== "task" && mark.kind !== "span") return undefined;
	const others = mark.track.marks
		.filter(
			({ id, kind, words }) =>
				id !== mark.id && kind === mark.kind && words.name === mark.words.name && !words.state,
		)
		.sort((a, b) => lengthOf(a) - lengthOf(b));
	return others.length ? others[others.length >> 1].begin - mark.begin : undefined;
}
