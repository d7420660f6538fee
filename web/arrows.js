// What a mark waited for, and what waited for it: wake-ups, fences and flows.
import { touching } from "./lists.js";
import { isAsleep } from "./marks.js";
import { threadAt, trackNamed } from "./model.js";

/** @typedef {{from: Mark, to: Mark, leaves: number, arrives: number}} Arrow */

/** @type {Record<string, TrackKind>} Where to find what an interrupt had just completed. */
const COMPLETERS = { job: "engine", frame: "frames", vblank: "frames" };
/** A wake-up follows what it is for within this time. */
const WAKEUP_DELAY_NS = 2e6;

/** @type {Map<Mark, Arrow[]> | undefined} */
let arrowsByOrigin;

/**
 * @param {Model} model
 * @param {Mark} sleep
 */
function wakerOf(model, sleep) {
	const { waker, completed = "", completed_name } = sleep.facts;
	const time = sleep.end;
	const thread = waker && threadAt(model, sleep.track.timeline, waker, time)?.row?.bands[0];
	const device = completed in COMPLETERS && trackNamed(model, COMPLETERS[completed], completed_name)?.row;
	const done =
		device &&
		device.bands
			.filter(({ kind }) => kind === "tasks" || kind === "frames")
			.flatMap(({ lanes }) => lanes.flatMap((lane) => touching(lane, time - WAKEUP_DELAY_NS, time)))
			.find((mark) => Math.abs((completed === "frame" ? mark.begin : mark.end) - time) <= WAKEUP_DELAY_NS);
	return done || (thread ? touching(thread.lanes[0], time, time).find(({ kind }) => kind === "running") : undefined);
}

/**
 * @param {Model} model
 * @param {Mark} to
 * @returns {Arrow[]}
 */
export function arrowsInto(model, to) {
	if (isAsleep(to)) {
		const from = wakerOf(model, to);
		return from ? [{ from, to, leaves: Math.min(to.end, from.end), arrives: to.end }] : [];
	}
	if (!("after0" in to.words || "flow_in" in to.words)) return [];
	return Object.entries(to.facts).flatMap(([key, id]) => {
		const from = /^(after\d|flow_in)$/.test(key) && model.origins.get(Number(id));
		return from ? { from, to, leaves: from.end, arrives: to.begin } : [];
	});
}

/**
 * @param {Model} model
 * @param {Mark} from
 */
export function arrowsOutOf(model, from) {
	if (!arrowsByOrigin) {
		arrowsByOrigin = new Map();
		for (const arrow of model.tracks.flatMap(({ marks }) => marks.flatMap((mark) => arrowsInto(model, mark)))) {
			if (!arrowsByOrigin.has(arrow.from)) arrowsByOrigin.set(arrow.from, []);
			arrowsByOrigin.get(arrow.from)?.push(arrow);
		}
	}
	return arrowsByOrigin.get(from) ?? [];
}
