// Makes the row of a stream, an engine, a CPU or a thread, and deals its marks into lanes.
import { byTime, indexed } from "./lists.js";
import { isHole, threadLabel } from "./marks.js";

/** @type {Record<Band["kind"], [height: number, most: number]>} Of each band's lanes. */
const LANES = {
	holes: [16, 1],
	frames: [14, 10],
	tasks: [20, 8],
	phases: [15, 4],
	waits: [4, 4],
	cpu: [18, 1],
	states: [18, 1],
	samples: [7, 1],
	spans: [16, 48],
	losses: [18, 1],
};
const FRAMES_HEIGHT = 36;
/** A row with more lanes than this in a band starts folded. */
const DEEP = 10;
/** So does a group with more rows than this. */
export const MANY_ROWS = 24;

/**
 * @param {Model} model
 * @param {string} label
 * @param {Track[]} tracks that it shows
 */
export function newRow(model, label, tracks = []) {
	const timeline = tracks[0]?.timeline ?? 0;
	const note = [tracks.some((track) => track.estimated) && "estimated", timeline && "unaligned"]
		.filter(Boolean)
		.join(", ");
	/** @type {Row} */
	const row = {
		id: model.rows.length,
		label,
		note,
		timeline,
		hue: 0,
		bands: [],
		lines: [],
		members: [],
		startsFolded: false,
		top: 0,
		height: 0,
	};
	model.rows.push(row);
	for (const track of tracks) track.row = row;
	return row;
}

/**
 * Marks that overlap get lanes of their own, and one inside another lands below it.
 * @param {Row} row
 * @param {Band["kind"]} kind
 * @param {Track} track
 * @param {Mark[]} marks
 */
function addBand(row, kind, track, marks, caption = "") {
	const [usualHeight, most] = LANES[kind];
	/** @type {Band} */
	const band = { kind, caption, row, track, lanes: [], usualHeight, laneHeight: 0, top: 0, shownLanes: 0 };
	/** @type {Mark[][]} */
	const lanes = [[]];
	// A span ends before the one around it, so of two alike the later is the outer.
	for (const mark of [...marks].sort((a, b) => byTime(a, b) || b.id - a.id)) {
		let lane = 0;
		while (lane < most - 1 && (lanes[lane]?.at(-1)?.end ?? -Infinity) > mark.begin) lane++;
		(lanes[lane] ??= []).push(mark);
		mark.band = band;
		mark.lane = lane;
	}
	band.lanes = lanes.map(indexed);
	if (kind === "samples" && !row.bands.length) band.usualHeight = LANES.states[0];
	if (kind === "frames") band.usualHeight = Math.min(Math.ceil(FRAMES_HEIGHT / lanes.length), usualHeight);
	row.startsFolded ||= lanes.length > DEEP;
	row.bands.push(band);
}

/**
 * Drops have a band of their own, so that no late frame hides them.
 * @param {Row} row
 * @param {Track} track
 */
function addFrames(row, track) {
	const holes = track.marks.filter(isHole);
	if (holes.length || track.summed.items.some(({ figures: [, dropped] }) => dropped))
		addBand(row, "holes", track, holes);
	addBand(
		row,
		"frames",
		track,
		track.marks.filter((mark) => !isHole(mark) && !mark.words.absent),
	);
}

/**
 * @param {Row} row
 * @param {Track} track
 */
function addTasks(row, track) {
	/** @type {[MarkKind, Band["kind"], string][]} */
	const bands = [
		["task", "tasks", ""],
		["phase", "phases", "phases"],
		["fence_wait", "waits", "waits for fences"],
		["engine_wait", "waits", "waits for the engine"],
		["wait", "waits", "waits to begin"],
	];
	for (const [markKind, kind, caption] of bands) {
		const marks = track.marks.filter((mark) => mark.kind === markKind);
		if (marks.length || !caption) addBand(row, kind, track, marks, caption);
	}
}

/**
 * As a thread is in a trace without the scheduler's events.
 * @param {Track} track
 */
function isNeverSeen({ kind, marks, summed }) {
	return (
		kind === "states" &&
		marks.every((mark) => mark.kind === "unknown") &&
		summed.items.every(({ figures: [running] }) => !running)
	);
}

/** @param {Track[]} tracks */
function labelOf(tracks) {
	const [{ tid, name, is_rest, kind }] = tracks;
	if (is_rest) return `The rest: ${kind}`;
	return tid === null ? name : threadLabel(tracks.find((track) => track.thread)?.thread, tid);
}

/**
 * @param {Model} model
 * @param {Track[]} tracks one, or those of one thread
 */
export function rowOf(model, tracks) {
	const row = newRow(model, labelOf(tracks), tracks);
	for (const track of tracks) {
		const { kind, marks, guests } = track;
		if (kind === "frames") addFrames(row, track);
		else if (kind === "engine") addTasks(row, track);
		else if (kind === "cpu") addBand(row, kind, track, guests);
		else if (kind === "element") addBand(row, "spans", track, guests);
		else if (kind !== "counter" && (tracks.length === 1 || !isNeverSeen(track))) addBand(row, kind, track, marks);
	}
	return row;
}

/**
 * @param {Model} model
 * @param {string} label
 * @param {Row[]} members
 * @returns {Row[]} none, if it has no members
 */
export function groupOf(model, label, members, startsFolded = members.length > MANY_ROWS) {
	if (!members.length) return [];
	const group = Object.assign(newRow(model, label), { members, startsFolded });
	for (const member of members) member.group = group;
	return [group];
}

/** @param {Row} row */
export function marksOf(row) {
	return row.bands.flatMap((band) => band.lanes.flatMap((lane) => lane.items));
}
