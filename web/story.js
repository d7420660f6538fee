// A finding's instances, each with its mark, its chain and the rows that show it.
import { lengthOf } from "./lists.js";
import { isHole } from "./marks.js";
import { threadAt, trackNamed } from "./model.js";

const ABOUT_THE_CPU = ["preempted", "interrupt", "throttled", "cpu"];

/** @type {Map<number, Instance[]>} */
const knownInstances = new Map();

/** @param {Summary["findings"][number]} finding */
export function isGrave({ kind }) {
	return !["late_frames", "rate_change", "coincidence", "impossible_reading"].includes(kind);
}

/**
 * The row on which a link's time was spent, if there is one.
 * @param {Model} model
 * @param {{timeline: number, time: number}} instance
 * @param {ChainLink} link
 */
export function rowOfLink(model, { timeline, time }, { kind, tid, cpu, resource, stretches }) {
	if (tid !== null) return threadAt(model, timeline, tid, stretches[0]?.[0] ?? time)?.row;
	if (kind === "interrupt") return cpuRow(model, timeline, cpu);
	return trackNamed(model, kind === "engine" ? "engine" : "frames", resource)?.row;
}

/**
 * @param {Model} model
 * @param {number} timeline
 * @param {number | null} cpu
 */
function cpuRow({ tracks }, timeline, cpu) {
	return tracks.find((track) => track.kind === "cpu" && track.timeline === timeline && track.name === `CPU ${cpu}`)
		?.row;
}

/**
 * @param {Model} model
 * @param {Pick<Instance, "time" | "timeline" | "mark" | "chain" | "borrowed" | "healthy">} known
 * @param {(Row | undefined)[]} firstRows
 * @returns {Instance}
 */
function instanceOf(model, known, firstRows) {
	const { time, timeline, mark } = known;
	const { links, begin_ns, end_ns } = known.chain;
	const rows = [
		...firstRows,
		...links.map((link) => rowOfLink(model, known, link)),
		...links.map(({ kind, cpu }) => (ABOUT_THE_CPU.includes(kind) ? cpuRow(model, timeline, cpu) : undefined)),
	];
	const times = [time, mark?.end, ...(links.length ? [begin_ns, end_ns] : [])].flatMap((each) => each ?? []);
	return {
		...known,
		begin: Math.min(...times),
		end: Math.max(...times),
		rows: [...new Set(rows.flatMap((row) => row ?? []))],
	};
}

/**
 * @param {Model} model
 * @param {number} index
 */
function frameInstances(model, index) {
	const { timeline, chain: told, instances } = model.data.stories[index];
	const late = model.data.report.findings[index].kind === "late_frames";
	const bare = told.links.map((link) => ({ ...link, duration_ns: null, usual_ns: null, stretches: [] }));
	const faults = model.tracks.flatMap(({ marks }) => marks.filter(({ words }) => words.message));
	const streams = new Map(
		[...new Set(instances.map(({ stream }) => stream))].map((name) => {
			const track = trackNamed(model, "frames", name);
			const marks = track?.marks.filter((mark) => (late ? mark.kind === "frame" : isHole(mark))) ?? [];
			return [name, { row: track?.row, marks: new Map(marks.map((mark) => [mark.begin, mark])) }];
		}),
	);
	return instances.map(({ stream, time_ns, healthy_ns, chain: own, told: isTold }) => {
		const time = time_ns ?? own.end_ns ?? model.data.from_ns;
		const borrowed = !isTold && !own.links.length;
		const chain = isTold ? told : borrowed ? { ...own, links: bare } : own;
		const known = streams.get(stream);
		const mark = known?.marks.get(time);
		const instance = instanceOf(model, { time, timeline, mark, chain, borrowed, healthy: healthy_ns }, [
			known?.row,
		]);
		const logged = faults.filter(
			({ begin, track }) => track.timeline === timeline && begin >= instance.begin && begin <= instance.end,
		);
		return {
			...instance,
			rows: [...new Set([...instance.rows, ...logged.flatMap(({ track }) => track.row ?? [])])],
		};
	});
}

/**
 * Each task of a slow stage that ran for longer than the deadline, with the engines of its path.
 * @param {Model} model
 * @param {number} index
 */
function stageInstances(model, index) {
	const {
		timeline,
		chain: {
			links: [link],
		},
	} = model.data.stories[index];
	const { report } = model.data;
	const { time_ns, evidence } = report.findings[index];
	const deadline = evidence.find(({ name }) => name === "deadline")?.value ?? Infinity;
	const path = report.critical_paths.find(({ stages }) =>
		stages.some(({ engine, late }) => engine === link.resource && late),
	);
	const rows = path?.stages.map(({ engine }) => trackNamed(model, "engine", engine)?.row) ?? [];
	const tasks =
		trackNamed(model, "engine", link.resource)?.marks.filter(
			(mark) => mark.kind === "task" && (mark.begin === time_ns || lengthOf(mark) > deadline),
		) ?? [];
	return tasks.map((mark) => {
		const { begin, end } = mark;
		/** @type {Chain} */
		const chain = {
			begin_ns: begin - (mark.facts.queued_ns ?? 0),
			end_ns: end,
			links: [{ ...link, duration_ns: end - begin, stretches: [[begin, end]] }],
		};
		return instanceOf(model, { time: begin, timeline, mark, chain, borrowed: false, healthy: null }, rows);
	});
}

/**
 * A finding with no chain has the faults or damaged frames that are like its first; or else a time,
 * and the streams that it is about.
 * @param {Model} model
 * @param {number} index
 */
function otherInstances(model, index) {
	const { timeline, chain } = model.data.stories[index];
	const { time_ns, kind } = model.data.report.findings[index];
	if (time_ns === null) return [];
	const faults = model.tracks.flatMap(({ marks }) => marks.filter(({ words }) => words.message ?? words.damage));
	const first = faults.find(({ end }) => end === time_ns);
	const alike = faults.filter(
		({ track, words }) =>
			track === first?.track && words.name === first.words.name && words.damage === first.words.damage,
	);
	const common = { timeline, chain, borrowed: false, healthy: null };
	const { text } = model.file.findings[index];
	const streams = model.tracks.filter(
		({ stream, name }) => stream && (kind === "coincidence" || text.startsWith(name)),
	);
	const rows = streams.map(({ row }) => row);
	return alike.length
		? alike.map((mark) => instanceOf(model, { ...common, time: mark.begin, mark }, [mark.track.row]))
		: [instanceOf(model, { ...common, time: time_ns }, rows)];
}

/**
 * In order of time. Each also has the chart of the counter that the finding is about.
 * @param {Model} model
 * @param {number} index of the finding
 */
export function instancesOf(model, index) {
	const story = model.data.stories[index];
	if (story && !knownInstances.has(index)) {
		const chained = story.instances.length
			? frameInstances(model, index)
			: story.chain.links.length
				? stageInstances(model, index)
				: [];
		const found = chained.length ? chained : otherInstances(model, index);
		const chart = trackNamed(model, "counter", story.series)?.row;
		if (chart) for (const { rows } of found) rows.push(chart);
		knownInstances.set(
			index,
			found.sort((a, b) => a.time - b.time),
		);
	}
	return knownInstances.get(index) ?? [];
}

/**
 * The index of the instance whose chain the finding tells.
 * @param {Model} model
 * @param {number} index of the finding
 */
export function toldInstance(model, index) {
	const instances = instancesOf(model, index);
	const { time_ns } = model.data.report.findings[index];
	const told = instances.findIndex(({ chain }) => chain.links.length && chain === model.data.stories[index].chain);
	return Math.max(
		told >= 0 ? told : instances.findIndex(({ time, mark }) => time === time_ns || mark?.end === time_ns),
		0,
	);
}
