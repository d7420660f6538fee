// A stream's figures in a range, as src/analysis/frames.c has them.
import { sumOf } from "./lists.js";
import { statsOf } from "./stats.js";

const RATE_TOLERANCE = 0.15;
const STEPS_FOR_A_PERIOD = 8;

/**
 * Whether more frames may be missing than could be counted.
 * @param {Mark[]} marks frames and stalls
 */
function isInDoubt(marks) {
	let starved = false;
	let starvedBeat = NaN;
	let stalls = 0;
	let openUntil = Infinity;
	for (const {
		kind,
		end,
		facts: { continuity, beat_ns = NaN, over },
	} of marks) {
		if (kind === "stall") {
			stalls += Number(openUntil === Infinity);
			openUntil = over ? Infinity : end;
		} else if (continuity === "always_starved") {
			[starved, starvedBeat] = [true, beat_ns];
		} else if (!continuity) {
			starved &&= !(Math.max(beat_ns, starvedBeat) <= (1 + RATE_TOLERANCE) * Math.min(beat_ns, starvedBeat));
			// What seemed a stall has ended as a gap, or as no fault at all.
			if (end > openUntil) [stalls, openUntil] = [stalls - 1, Infinity];
		} else if (continuity !== "start") {
			return true;
		}
	}
	return starved || stalls > 0;
}

/**
 * Without --deadline, a frame is late after the period that the stream had in this range.
 * @param {Model} model
 * @param {Track} track
 * @param {Facts[]} frames
 */
function countLate({ data }, track, frames) {
	if (track.stream?.judged && !data.deadline_ns) return frames.filter(({ judged_late }) => judged_late).length;
	let paced = 0;
	let steps = 0;
	const deadline = () => data.deadline_ns ?? (track.stream?.kind === "pipeline" ? Infinity : paced / steps || NaN);
	const slow = frames.flatMap(({ interval_ns, continuity, missing_before = 0, latency_ns }) => {
		if (interval_ns !== undefined && continuity !== "lost" && continuity !== "stalled") {
			paced += interval_ns;
			steps += 1 + missing_before;
		}
		return latency_ns === undefined || (steps >= STEPS_FOR_A_PERIOD && latency_ns < 0.9 * deadline())
			? []
			: latency_ns;
	});
	return slow.filter((latency) => latency > deadline()).length;
}

/**
 * A frame, and the gap before it, count where the frame was received.
 * @param {Model} model
 * @param {Track} track
 * @param {Stretch} range
 * @returns {StreamFigures[]}
 */
export function measureStream(model, track, [from, to]) {
	const marks = track.marks.filter(
		({ kind, begin, end }) => kind !== "gap" && end >= from && (kind === "stall" ? begin : end) <= to,
	);
	const frames = marks.filter(({ kind }) => kind === "frame").map(({ facts }) => facts);
	const intervals = frames.flatMap(({ interval_ns, continuity }) =>
		continuity === "lost" ? [] : (interval_ns ?? []),
	);
	const paced = sumOf(intervals, (ns) => ns);
	const received = frames.filter(({ absent }) => !absent).length;
	const gaps = track.marks
		.filter(({ kind }) => kind === "gap")
		.flatMap(({ begin, facts }) => {
			const {
				counted_at_ns = NaN,
				after_sequence = 0,
				missing = 0,
				dropped_upstream = 0,
				starved_ns = null,
			} = facts;
			return counted_at_ns >= from && counted_at_ns <= to && missing > dropped_upstream
				? { time_ns: begin, after_sequence, missing: missing - dropped_upstream, starved_ns }
				: [];
		});
	return !marks.length
		? []
		: [
				{
					name: track.name,
					kind: track.stream?.kind ?? "",
					frames: received,
					dropped:
						track.stream?.gaps_in_doubt || isInDoubt(marks)
							? null
							: sumOf(frames, ({ dropped_before = 0 }) => dropped_before),
					damaged: frames.filter(({ damage }) => damage).length,
					late_count: countLate(model, track, frames),
					fps: paced > 0 ? (1e9 * intervals.length) / paced : received ? null : 0,
					latency_ns: statsOf(frames.map(({ latency_ns }) => latency_ns)),
					gaps,
				},
			];
}
