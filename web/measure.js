// The figures of a range, from its marks. They follow src/analysis/, so that they equal `report --time`.
import { groupBy, lengthOf, overlap, sumOf } from "./lists.js";
import { measureBuckets } from "./measure_buckets.js";
import { measureCounters } from "./measure_counters.js";
import { measureStream } from "./measure_frames.js";
import { isDetailed, profilesOf } from "./model.js";
import { lengthWithin, statsOf } from "./stats.js";
import { callsOf } from "./unpack.js";

/**
 * @param {Mark[]} marks
 * @param {Stretch} range
 */
function within(marks, [from, to]) {
	return marks.filter(({ begin, end }) => begin <= to && end >= from);
}

/**
 * A union on each of an engine's units.
 * @param {Mark[]} tasks
 * @param {Stretch} range
 */
function busyTime(tasks, [from, to]) {
	return sumOf([...groupBy(tasks, ({ facts }) => facts.unit ?? 0).values()], (own) => {
		let reached = from;
		return sumOf(
			own.sort((a, b) => a.begin - b.begin),
			(task) => {
				const more = overlap(task, reached, to);
				reached = Math.max(reached, task.end);
				return more;
			},
		);
	});
}

/**
 * @param {Track} track
 * @param {Stretch} range
 * @returns {EngineFigures[]}
 */
function measureEngine(track, range) {
	const [from, to] = range;
	const room = lengthWithin(track, range) * track.capacity;
	const tasks = track.marks.filter(
		(mark) =>
			mark.kind === "task" &&
			mark.end >= from &&
			(mark.words.state ? mark.end - (mark.facts.seen_ns ?? 0) : mark.begin) <= to,
	);
	const complete = tasks.filter(({ words }) => !words.state);
	const facts = tasks.map((task) => task.facts);
	const split = facts.some(({ waited_for }) => waited_for) ? facts : [];
	const ids = new Set(facts.map(({ task }) => task));
	const phases = track.marks.filter((mark) => mark.kind === "phase" && !mark.words.state && ids.has(mark.facts.task));
	return !tasks.length
		? []
		: [
				{
					name: track.name,
					estimated: track.estimated,
					tasks: tasks.length,
					busy_percent:
						complete.length && room ? Math.min((100 * busyTime(complete, range)) / room, 100) : null,
					wait_ns: statsOf(facts.map(({ queued_ns }) => queued_ns)),
					fence_wait_ns: statsOf(split.map(({ fence_wait_ns }) => fence_wait_ns)),
					engine_wait_ns: statsOf(split.map(({ engine_wait_ns }) => engine_wait_ns)),
					run_ns: statsOf(complete.map(lengthOf)),
					phases: [...groupBy(phases, ({ words }) => words.name ?? "")].map(([name, own]) => ({
						name,
						run_ns: statsOf(own.map(lengthOf)),
					})),
				},
			];
}

/**
 * @param {Mark[]} marks
 * @returns {SpanFigures[]}
 */
function measureSpans(marks) {
	const spans = marks
		.filter(({ kind }) => kind === "span")
		.sort((a, b) => a.id - b.id)
		.map((mark) => ({ mark, facts: mark.facts }));
	const alike = groupBy(spans, ({ facts }) =>
		[facts.process_serial, facts.source, "track" in facts, facts.name].join(),
	);
	return [...alike.values()].map((own) => {
		const durations = own.flatMap(({ mark, facts }) => (facts.state ? [] : (facts.own_ns ?? lengthOf(mark))));
		const last = own[own.length - 1];
		return {
			name: last.facts.name ?? "",
			pid: last.mark.track.pid,
			process: last.facts.process ?? null,
			asynchronous: "track" in last.facts,
			count: own.length,
			truncated: own.length - durations.length,
			total_ns: durations.length ? sumOf(durations, (ns) => ns) : null,
			run_ns: statsOf(durations),
		};
	});
}

/**
 * @param {Track} track
 * @param {Stretch} range
 * @returns {ThreadFigures & {active: boolean}}
 */
export function measureThread({ pid, tid, marks: all, is_rest }, range) {
	const marks = within(all, range);
	/** @param {MarkKind[]} kinds */
	const time = (...kinds) => sumOf(marks, (mark) => (kinds.includes(mark.kind) ? overlap(mark, ...range) : 0));
	return {
		pid,
		tid,
		name: is_rest ? "the rest" : (marks.at(-1)?.words.name ?? null),
		running_ns: time("running"),
		runnable_ns: time("runnable"),
		sleeping_ns: time("sleeping", "blocked", "stopped"),
		unknown_ns: time("unknown"),
		active: marks.some(({ kind }) => kind === "running" || kind === "runnable"),
	};
}

/**
 * @param {Model} model
 * @param {string} event
 * @param {Facts[]} samples
 * @returns {ProfileFigures}
 */
function measureProfile({ data }, event, samples) {
	/** @type {Map<Call, FunctionFigures & {self_weight: number, total_weight: number}>} */
	const functions = new Map();
	/** @param {Facts[]} some */
	const weigh = (some) => sumOf(some, ({ weight = 1 }) => weight);
	for (const [stack, own] of groupBy(samples, (sample) => sample.stack ?? 0)) {
		const calls = callsOf(data, stack);
		const weight = weigh(own);
		for (const call of new Set(calls)) {
			const [name, object] = call;
			const sums = functions.get(call) ?? {
				name,
				object,
				self_samples: 0,
				total_samples: 0,
				self_weight: 0,
				total_weight: 0,
			};
			functions.set(call, sums);
			sums.total_samples += own.length;
			sums.total_weight += weight;
			if (call !== calls.at(-1)) continue;
			sums.self_samples += own.length;
			sums.self_weight += weight;
		}
	}
	const innermost = [...functions.values()].filter(({ self_samples }) => self_samples);
	const objects = [...groupBy(innermost, ({ object }) => object)].map(([name, own]) => ({
		name,
		samples: sumOf(own, ({ self_samples }) => self_samples),
		weight: sumOf(own, ({ self_weight }) => self_weight),
	}));
	return { event, samples: samples.length, weight: weigh(samples), functions: [...functions.values()], objects };
}

/**
 * @param {Model} model
 * @param {Mark[]} samples
 */
function measureProfiles(model, samples) {
	const byEvent = groupBy(
		samples.map(({ facts }) => facts),
		({ event }) => event,
	);
	const [profile = null, ...other_profiles] = profilesOf(model.data.report).flatMap(({ event }) =>
		byEvent.has(event) ? measureProfile(model, event, byEvent.get(event) ?? []) : [],
	);
	return { profile, other_profiles };
}

/**
 * @param {Model} model
 * @param {Stretch} range
 * @returns {Figures}
 */
export function measureRange(model, range) {
	if (!isDetailed(model, range)) return measureBuckets(model, range);
	/** @param {TrackKind} kind */
	const tracks = (kind) => model.tracks.filter((track) => track.kind === kind);
	/** @param {Mark[]} marks */
	const time = (marks) => sumOf(marks, (mark) => overlap(mark, ...range));
	return {
		frame_streams: tracks("frames").flatMap((track) => measureStream(model, track, range)),
		engines: tracks("engine").flatMap((track) => measureEngine(track, range)),
		spans: measureSpans(tracks("spans").flatMap(({ marks }) => within(marks, range))),
		threads: tracks("states")
			.map((track) => measureThread(track, range))
			.filter(({ active }) => active),
		cpus: tracks("cpu")
			.map(({ name, marks, guests }) => ({
				cpu: Number(name.slice(4)),
				running_ns: time(guests),
				idle_ns: time(marks),
			}))
			.filter(({ running_ns, idle_ns }) => running_ns + idle_ns && !model.data.of_one_process),
		...measureProfiles(
			model,
			tracks("samples").flatMap(({ marks }) => within(marks, range)),
		),
		...measureCounters(tracks("counter"), range),
	};
}
