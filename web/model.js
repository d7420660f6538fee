// Turns the file's data into tracks and rows.
import { buildGroups } from "./groups.js";
import { groupBy, indexed } from "./lists.js";
import { inflate, readMarks } from "./unpack.js";

const FIGURES_IN_BUCKET = 4;

/**
 * @param {Bulk} data
 * @param {StoredTrack} track
 * @returns {Bucket[]} those that are not empty
 */
function storedBuckets({ from_ns }, { buckets = [], bucket_ns = 0 }) {
	return Array.from({ length: buckets.length / FIGURES_IN_BUCKET }, (_, i) => ({
		begin: from_ns + i * bucket_ns,
		end: from_ns + (i + 1) * bucket_ns,
		figures: buckets.slice(FIGURES_IN_BUCKET * i, FIGURES_IN_BUCKET * (i + 1)),
	})).filter(({ figures }) => figures.some(Boolean));
}

/**
 * A state that goes on comes in pieces, of which the last knows how it ended.
 * @param {Mark[]} marks
 */
function joinPieces(marks) {
	return marks.filter((mark, i) => {
		const next = marks[i + 1];
		if (!mark.words.goes_on || next?.kind !== mark.kind || next.begin !== mark.end) return true;
		if (mark.kind === "running" && mark.facts.also_on !== next.facts.also_on) return true;
		next.begin = mark.begin;
		return false;
	});
}

/** @param {Model} model */
function crossReference({ tracks, origins }) {
	for (const { marks } of tracks) {
		for (const mark of marks) {
			const { words } = mark;
			if ("also_on" in words) tracks[mark.facts.also_on ?? 0].guests.push(mark.copy());
			// Tasks and flows are numbered from one supply.
			if (mark.kind === "task" || "flow_out" in words)
				origins.set(mark.facts.task ?? mark.facts.flow_out ?? 0, mark);
		}
	}
}

/**
 * @param {Bulk} data
 * @param {Stretch[]} detailed
 * @returns {Stretch[]}
 */
function between(data, detailed) {
	const edges = [data.from_ns, ...detailed.flat(), data.to_ns];
	return Array.from(
		{ length: edges.length / 2 },
		(_, i) => /** @type {Stretch} */ ([edges[2 * i], edges[2 * i + 1]]),
	).filter(([begin, end]) => end > begin);
}

/**
 * Whether the page has every mark that touches the stretch.
 * @param {Model} model
 * @param {Stretch} stretch
 */
export function isDetailed({ detailed }, [from, to]) {
	return detailed.some(([begin, end]) => begin < from && to < end);
}

/**
 * The thread that had the id at that time.
 * @param {Model} model
 * @param {number} timeline
 * @param {number | null | undefined} tid
 * @param {number} time
 */
export function threadAt({ threads }, timeline, tid, time) {
	const tracks = threads.get(`${timeline} ${tid}`) ?? [];
	const states = tracks.filter(({ kind }) => kind === "states");
	return states.find(({ marks }) => (marks.at(-1)?.end ?? -Infinity) >= time) ?? states.at(-1) ?? tracks.at(0);
}

/**
 * @param {Model} model
 * @param {TrackKind} kind
 * @param {string | null | undefined} name
 */
export function trackNamed({ tracks }, kind, name) {
	return tracks.find((track) => track.kind === kind && track.name === name);
}

/**
 * One for each event that was sampled, the main one first.
 * @param {Figures} figures
 */
export function profilesOf({ profile, other_profiles }) {
	return profile ? [profile, ...other_profiles] : [];
}

/** @param {PageFile} file */
export async function buildModel(file) {
	const [bulk, marks] = await Promise.all([inflate(file.bulk), inflate(file.marks)]);
	/** @type {Bulk} */
	const data = JSON.parse(new TextDecoder().decode(bulk));
	/** @type {Track[]} */
	const tracks = data.tracks.map((track, index) => ({
		...track,
		index,
		marks: [],
		guests: [],
		summed: indexed(storedBuckets(data, track)),
	}));
	/** @type {Stretch[]} */
	const detailed = data.windows ?? [[-Infinity, Infinity]];
	const threads = groupBy(
		tracks.filter(({ tid }) => tid !== null),
		({ timeline, tid }) => `${timeline} ${tid}`,
	);
	/** @type {Model} */
	const model = {
		file,
		data,
		tracks,
		rows: [],
		groups: [],
		detailed,
		bucketed: between(data, detailed),
		threads,
		origins: new Map(),
	};
	readMarks(marks, data.shapes, tracks);
	for (const track of tracks) if (track.kind === "states") track.marks = joinPieces(track.marks);
	crossReference(model);
	model.groups = buildGroups(model);
	return model;
}
