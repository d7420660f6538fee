// Groups the rows of threads by process. Those that a finding names come first, then the busiest.
import { groupBy, lengthOf, sumOf } from "./lists.js";
import { processLabel } from "./marks.js";
import { MANY_ROWS, groupOf, rowOf } from "./rows.js";

/** @typedef {{row: Row, track: Track, named: boolean, activity: number}} RankedThread */

/** Of the processes, and of the single threads, so many start in sight. */
const OPEN_PROCESSES = 4;
const THREAD_TRACKS = ["states", "samples", "spans"];

/**
 * How much a thread did: mostly its running time.
 * @param {Row} row
 */
function activityOf({ bands }) {
	return sumOf(bands, ({ kind, track: { summed, marks } }) => {
		const weight = kind === "states" ? 1 : kind === "samples" ? 1e5 : 1e4;
		if (summed.items.length) return weight * sumOf(summed.items, ({ figures }) => figures[0]);
		return kind === "states"
			? sumOf(marks, (mark) => (mark.kind === "running" ? lengthOf(mark) : 0))
			: weight * marks.length;
	});
}

/**
 * The spans and samples of an id that was used again go to its last thread.
 * @param {Model} model
 */
function threadRows(model) {
	const loose = model.tracks.filter(({ kind, tid }) => tid === null && THREAD_TRACKS.includes(kind));
	const bundles = [...model.threads.values()].flatMap((tracks) => {
		tracks.sort((a, b) => THREAD_TRACKS.indexOf(a.kind) - THREAD_TRACKS.indexOf(b.kind));
		const earlier = Math.max(tracks.filter(({ kind }) => kind === "states").length - 1, 0);
		return [...tracks.slice(0, earlier).map((track) => [track]), tracks.slice(earlier)];
	});
	return [...bundles, ...loose.map((track) => [track])].map((tracks) => rowOf(model, tracks));
}

/**
 * @param {RankedThread[]} a
 * @param {RankedThread[]} b
 */
function byRank(a, b) {
	/** @param {RankedThread} thread */
	const activityOfOne = ({ activity }) => activity;
	return Number(b[0].named) - Number(a[0].named) || sumOf(b, activityOfOne) - sumOf(a, activityOfOne);
}

/**
 * @param {Model} model
 * @param {RankedThread[]} threads
 */
function labelOfProcess({ data }, threads) {
	const { pid } = threads[0].track;
	const main = threads.find(({ track }) => track.tid === pid)?.track;
	return processLabel(data.report.spans.find((span) => span.pid === pid)?.process ?? main?.thread, pid);
}

/** @param {Model} model */
export function processGroups(model) {
	const named = new Set(model.data.stories.flatMap(({ chain }) => chain.links.flatMap(({ tid }) => tid ?? [])));
	const threads = threadRows(model).map((row) => {
		const [{ track }] = row.bands;
		return { row, track, named: named.has(track.tid ?? NaN), activity: activityOf(row) };
	});
	threads.sort((a, b) => byRank([a], [b]));
	const processes = [
		...groupBy(threads, ({ row, track }) => (track.pid === null ? row : `${track.timeline} ${track.pid}`)).values(),
	];
	processes.sort(byRank);
	/** @type {(label: string, members: RankedThread[], folded: boolean) => Row[]} */
	const group = (label, members, folded) =>
		groupOf(
			model,
			label,
			members.map(({ row }) => row),
			folded,
		);
	const groups = processes
		.filter(({ length }) => length > 1)
		.flatMap((members, rank) =>
			group(
				labelOfProcess(model, members),
				members,
				rank >= OPEN_PROCESSES || (rank > 0 && members.length > MANY_ROWS),
			),
		);
	const singles = groupBy(
		processes
			.filter(({ length }) => length === 1)
			.flat()
			.entries(),
		([rank, thread]) =>
			rank < OPEN_PROCESSES || thread.named || thread.row.bands.some(({ kind }) => kind === "spans"),
	);
	const [notable, quiet] = [true, false].map((key) => singles.get(key)?.map(([, thread]) => thread) ?? []);
	return [
		...groups.filter(({ startsFolded }) => !startsFolded),
		...group(groups.length ? "Single threads" : "Threads", notable, false),
		...groups.filter(({ startsFolded }) => startsFolded),
		...group("Quieter threads", quiet, true),
	];
}
