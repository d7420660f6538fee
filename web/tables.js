// The tables of frames, engines, threads and spans, for the whole run or a range.
import { formatMoment } from "./format.js";
import { highest, lengthOf } from "./lists.js";
import { processLabel, threadLabel } from "./marks.js";
import { threadAt, trackNamed } from "./model.js";
import { goToMark, goToTime, revealRow } from "./navigation.js";
import { countCell, durationCell, quantityCell, textCell } from "./table.js";
/** @import { View } from "./view.js" */

/**
 * @param {View} view
 * @param {string | null} text
 * @param {Track | undefined} track
 */
export function trackCell(view, text, track) {
	const row = track?.row;
	return textCell(text, row && (() => revealRow(view, row)));
}

/**
 * Goes to the longest of some marks, among those in the range.
 * @param {View} view
 * @param {() => Mark[]} find
 */
function openLongest(view, find) {
	return () => {
		const [from, to] = view.range ?? [-Infinity, Infinity];
		const mark = highest(
			find().filter(({ begin, end }) => begin <= to && end >= from),
			(each) => each.facts.own_ns ?? lengthOf(each),
		);
		if (mark) goToMark(view, mark);
	};
}

/**
 * @param {View} view
 * @param {Stats} stats
 * @param {() => Mark[]} find
 */
function statsCells(view, { mean, p95, max }, find) {
	return [durationCell(mean), durationCell(p95), durationCell(max, openLongest(view, find))];
}

/**
 * @param {Figure} percent
 * @param {boolean} estimated
 * @returns {Cell}
 */
export function loadCell(percent, estimated = false) {
	return { ...quantityCell(percent, "%", estimated ? "≈ " : ""), bar: { share: (percent ?? 0) / 100 } };
}

/**
 * @param {View} view
 * @param {Figures} figures
 * @returns {Table[]}
 */
export function frameTables(view, { frame_streams }) {
	const streams = frame_streams.map((stream) => ({
		...stream,
		track: trackNamed(view.model, "frames", stream.name),
	}));
	return [
		{
			id: "streams",
			title: "Streams",
			headings: [
				"Stream",
				"Kind",
				">Received",
				">Dropped",
				">Damaged",
				">Late",
				">Rate",
				">Latency",
				">p95",
				">max",
			],
			rows: streams.map(({ name, kind, track, ...stream }) => [
				trackCell(view, name, track),
				textCell(kind),
				...[stream.frames, stream.dropped, stream.damaged, stream.late_count].map(countCell),
				quantityCell(stream.fps, "fps"),
				...statsCells(
					view,
					stream.latency_ns,
					() => track?.marks.filter((mark) => mark.kind === "frame") ?? [],
				),
			]),
		},
		{
			id: "gaps",
			title: "Gaps",
			headings: ["Stream", ">At", ">After frame", ">Dropped", ">Short of buffers", "Cause"],
			rows: streams.flatMap(({ name, gaps, track }) => {
				const marks = new Map(
					track?.marks.filter(({ kind }) => kind === "gap").map((mark) => [mark.begin, mark]),
				);
				return gaps.map(({ time_ns, after_sequence, missing, starved_ns }) => {
					const time = time_ns ?? view.from;
					const mark = marks.get(time);
					const { cause_kind, cause_resource, cause_thread } = mark?.words ?? {};
					const open = () => (mark ? goToMark(view, mark) : goToTime(view, time, track?.row));
					return [
						textCell(name),
						{ value: time_ns, text: time_ns === null ? "-" : formatMoment(time), open },
						{ value: after_sequence, text: `${after_sequence}` },
						countCell(missing),
						durationCell(starved_ns),
						textCell([cause_kind, cause_resource ?? cause_thread].filter(Boolean).join(": ")),
					];
				});
			}),
		},
	];
}

/**
 * Those that only the whole run has.
 * @param {View} view
 * @returns {Table[]}
 */
function wholeRunTables(view) {
	const { model } = view;
	const { loads, critical_paths } = model.data.report;
	/** @type {(load: LoadFigures) => Cell[]} */
	const cells = (load) => [
		loadCell(load.load_percent, load.estimated),
		durationCell(load.busy_ns),
		quantityCell(load.memory_bytes, "bytes"),
	];
	/** @param {string | null} name */
	const trackOf = (name) =>
		trackNamed(model, "engine", name) ??
		model.tracks.find(({ series }) => series?.engine === name && series.quantity === "load");
	return [
		{
			id: "loads",
			title: "Loads",
			headings: ["Engine", "Part", ">Load", ">Busy time", ">Memory", ">Clock", "Measured by"],
			rows: loads.flatMap((load) => [
				[
					trackCell(view, load.name, trackOf(load.name)),
					textCell(""),
					...cells(load),
					quantityCell(load.clock_hz, "Hz"),
					textCell(load.method),
				],
				...[...load.queues, ...load.processes].map((part) => [
					textCell(load.name),
					trackCell(view, processLabel(part.name, part.pid ?? null), trackOf(part.name)),
					...cells(part),
					textCell(""),
					textCell(""),
				]),
			]),
		},
		...critical_paths.map(({ stages, limit, count }, i) => ({
			id: `path${i}`,
			title: "Critical path",
			remark: `passed ${count} times`,
			headings: ["Stage", ">Wait for engine", ">Run", ">max", ">Made late", ""],
			rows: stages.map(({ engine, queue_ns, run_ns, late }) => [
				trackCell(view, engine, trackOf(engine)),
				durationCell(queue_ns.mean),
				durationCell(run_ns.mean),
				durationCell(run_ns.max),
				countCell(late),
				textCell(engine === limit ? "limits the rate" : ""),
			]),
		})),
	];
}

/**
 * @param {View} view
 * @param {Figures} figures
 * @returns {Table[]}
 */
export function engineTables(view, figures) {
	const engines = figures.engines.map((engine) => ({
		...engine,
		track: trackNamed(view.model, "engine", engine.name),
	}));
	const [loads, ...paths] = figures === view.model.data.report ? wholeRunTables(view) : [];
	return [
		{
			id: "tasks",
			title: "Tasks",
			remark: "waits and runs are means",
			headings: ["Engine", ">Tasks", ">Busy", ">Wait", ">for fences", ">for engine", ">Run", ">p95", ">max"],
			rows: engines.map(({ name, track, ...engine }) => [
				trackCell(view, name, track),
				countCell(engine.tasks),
				loadCell(engine.busy_percent, engine.estimated),
				...[engine.wait_ns, engine.fence_wait_ns, engine.engine_wait_ns].map(({ mean }) => durationCell(mean)),
				...statsCells(view, engine.run_ns, () => track?.marks.filter(({ kind }) => kind === "task") ?? []),
			]),
		},
		...(loads ? [loads] : []),
		...paths,
		{
			id: "phases",
			title: "Phases",
			headings: ["Engine", "Phase", ">Mean", ">p95", ">max"],
			rows: engines.flatMap(({ name, phases, track }) =>
				phases.map((phase) => [
					trackCell(view, name, track),
					textCell(phase.name),
					...statsCells(
						view,
						phase.run_ns,
						() =>
							track?.marks.filter(({ kind, words }) => kind === "phase" && words.name === phase.name) ??
							[],
					),
				]),
			),
		},
	];
}

/**
 * @param {View} view
 * @param {Figures} figures
 * @returns {Table[]}
 */
export function threadTables(view, { threads, cpus }) {
	const { model } = view;
	const most = highest(threads, ({ running_ns }) => running_ns)?.running_ns || 1;
	const timelines = [...new Set(model.tracks.map(({ timeline }) => timeline))];
	/** @param {Figure} tid */
	const trackOf = (tid) =>
		timelines.map((timeline) => threadAt(model, timeline, tid, view.range?.[0] ?? Infinity)).find(Boolean);
	return [
		{
			id: "threads",
			title: "Threads",
			headings: ["Thread", ">Process", ">Running", ">Waiting for a CPU", ">Sleeping", ">Unknown"],
			rows: [...threads]
				.sort((a, b) => b.running_ns - a.running_ns)
				.map(({ name, pid, tid, running_ns, ...thread }) => [
					trackCell(view, threadLabel(name, tid), trackOf(tid)),
					{ value: pid, text: `${pid ?? ""}` },
					{ ...durationCell(running_ns), bar: { share: running_ns / most } },
					durationCell(thread.runnable_ns),
					durationCell(thread.sleeping_ns),
					durationCell(thread.unknown_ns || null),
				]),
		},
		{
			id: "cpus",
			title: "CPUs",
			headings: ["CPU", ">Busy", ">Running", ">Idle"],
			rows: [...cpus]
				.sort((a, b) => a.cpu - b.cpu)
				.map(({ cpu, running_ns, idle_ns }) => [
					trackCell(view, `CPU ${cpu}`, trackNamed(model, "cpu", `CPU ${cpu}`)),
					loadCell((100 * running_ns) / (running_ns + idle_ns)),
					durationCell(running_ns),
					durationCell(idle_ns),
				]),
		},
	];
}

/**
 * @param {View} view
 * @param {Figures} figures
 * @returns {Table[]}
 */
export function spanTables(view, { spans }) {
	/** @param {SpanFigures} span */
	const cellsOf = (span) => {
		const find = () =>
			view.model.tracks
				.filter(({ kind, pid }) => kind === "spans" && pid === span.pid)
				.flatMap(({ marks }) =>
					marks.filter(({ words }) => words.name === span.name && "track" in words === span.asynchronous),
				);
		return [
			textCell(span.name, openLongest(view, find)),
			textCell(processLabel(span.process, span.pid)),
			textCell(span.asynchronous ? "asynchronous" : ""),
			countCell(span.count),
			span.truncated ? countCell(span.truncated) : textCell(""),
			durationCell(span.total_ns),
			...statsCells(view, span.run_ns, find),
		];
	};
	return [
		{
			id: "spans",
			title: "Time on the CPU side",
			headings: ["Span", "Process", "Kind", ">Count", ">Cut", ">Total", ">Mean", ">p95", ">max"],
			rows: [...spans].sort((a, b) => (b.total_ns ?? 0) - (a.total_ns ?? 0)).map(cellsOf),
		},
	];
}
