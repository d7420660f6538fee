// The approximate figures of a range whose marks the page does not hold.
import { shareIn, sumOf, touching } from "./lists.js";
import { blankCounter, measureCounters } from "./measure_counters.js";
import { NO_STATS, lengthWithin } from "./stats.js";

/**
 * A bucket counts by the share of it that is in the range.
 * @param {Track} track
 * @param {Stretch} range
 */
function sumFigures({ summed }, range) {
	const buckets = touching(summed, ...range);
	return [0, 1, 2, 3].map((i) => sumOf(buckets, (bucket) => bucket.figures[i] * shareIn(bucket, ...range)));
}

/**
 * @param {Track} track
 * @param {Stretch} range
 * @returns {CounterFigures | undefined}
 */
function counterFromBuckets(track, range) {
	const [weight, sum] = sumFigures(track, range);
	const counter = blankCounter(track);
	const buckets = touching(track.summed, ...range);
	if (!weight) return undefined;
	if (counter.kind === "amount" && counter.estimated && sum <= 0) return { ...counter, reason: "not seen" };
	if (counter.kind === "amount")
		return {
			...counter,
			total: sum,
			rate: (sum * 1e9) / (track.series?.momentary ? lengthWithin(track, range) : weight),
		};
	// A distribution's buckets know only the means of its samples.
	return counter.kind === "distribution"
		? { ...counter, mean: sum / weight }
		: {
				...counter,
				mean: sum / weight,
				min: Math.min(...buckets.map(({ figures }) => figures[2])),
				max: Math.max(...buckets.map(({ figures }) => figures[3])),
			};
}

/**
 * @param {Model} model
 * @param {Stretch} range
 * @returns {Figures}
 */
export function measureBuckets({ tracks, data }, range) {
	/** @param {TrackKind} kind */
	const summed = (kind) =>
		tracks
			.filter((track) => track.kind === kind)
			.map((track) => ({ ...track, figures: sumFigures(track, range), length: lengthWithin(track, range) }))
			.filter(({ figures: [first, second] }) => first || second);
	/** @param {string} name */
	const isCounted = (name) =>
		data.report.frame_streams.some((stream) => stream.name === name && stream.dropped !== null);
	return {
		frame_streams: summed("frames").map(
			({ name, stream, length, figures: [frames, dropped, late_count, damaged] }) => ({
				name,
				kind: stream?.kind ?? "",
				frames,
				dropped: isCounted(name) ? dropped : null,
				damaged,
				late_count,
				fps: (frames * 1e9) / length,
				latency_ns: NO_STATS,
				gaps: [],
			}),
		),
		engines: summed("engine").map(({ name, estimated, capacity, length, figures: [tasks, busy] }) => ({
			name,
			estimated,
			tasks,
			busy_percent: busy ? Math.min((100 * busy) / capacity / length, 100) : null,
			wait_ns: NO_STATS,
			fence_wait_ns: NO_STATS,
			engine_wait_ns: NO_STATS,
			run_ns: NO_STATS,
			phases: [],
		})),
		threads: summed("states").map(
			({ pid, tid, thread, figures: [running_ns, runnable_ns, sleeping_ns, unknown_ns] }) => ({
				pid,
				tid,
				name: thread,
				running_ns,
				runnable_ns,
				sleeping_ns,
				unknown_ns,
			}),
		),
		cpus: (data.of_one_process ? [] : summed("cpu")).map(({ name, figures: [running_ns, , idle_ns] }) => ({
			cpu: Number(name.slice(4)),
			running_ns,
			idle_ns,
		})),
		spans: [],
		profile: null,
		other_profiles: [],
		...measureCounters(
			tracks.filter(({ series }) => series),
			range,
			counterFromBuckets,
		),
	};
}
