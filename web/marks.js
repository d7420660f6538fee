// What a mark is, in a word or two.
import { counted } from "./format.js";

/** @type {Partial<Record<MarkKind, string>>} */
const KIND_TITLES = {
	running: "running",
	runnable: "waiting for a CPU",
	sleeping: "sleeping",
	blocked: "blocked",
	stopped: "stopped",
	unknown: "state unknown",
	stack: "stack sample",
	fence_wait: "waiting for fences",
	engine_wait: "waiting for the engine",
	wait: "waiting for fences or the engine",
};

/**
 * Whether it stands for frames that never came.
 * @param {Mark} mark
 */
export function isHole({ kind }) {
	return kind === "gap" || kind === "stall";
}

/**
 * Whether a display had nothing to show only because another stream had dropped the frames.
 * @param {Mark} mark
 */
export function isDroppedUpstream(mark) {
	return mark.kind === "gap" && mark.facts.dropped_upstream === mark.facts.missing;
}

/** @param {Mark} mark */
export function isLate({ kind, begin, end, track, words }) {
	return kind === "frame" && (words.judged_late ?? end - begin > (track.stream?.deadline_ns ?? Infinity));
}

/** @param {Mark} mark */
export function isAsleep({ kind }) {
	return kind === "sleeping" || kind === "blocked" || kind === "stopped";
}

/** @param {Mark} mark */
export function markTitle(mark) {
	const { kind, words, track } = mark;
	const display = track.stream?.kind === "display" && !track.stream.judged;
	if (kind === "frame") return `${display ? "flip" : "frame"} ${mark.facts.sequence}`;
	if (isDroppedUpstream(mark)) return `${counted(mark.facts.missing ?? 0, "frame")} dropped upstream`;
	if (kind === "gap")
		return `${counted(mark.facts.missing ?? 0, display ? "flip" : "frame")} ${display ? "missed" : "dropped"}`;
	if (mark.band?.kind === "cpu") return threadLabel(words.name, track.tid);
	return KIND_TITLES[kind] ?? words.name ?? kind;
}

/**
 * @param {string | null | undefined} name
 * @param {number | null} id
 */
export function threadLabel(name, id) {
	return id === null ? (name ?? "unknown") : `${name ?? "thread"} (${id})`;
}

/**
 * @param {string | null | undefined} name
 * @param {number | null} pid
 */
export function processLabel(name, pid) {
	return threadLabel(name ?? (pid === null ? null : "process"), pid);
}
