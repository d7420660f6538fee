// Takes the view through the findings, their instances and their links, and to a healthy frame.
import { healthyLength, shiftToHealthy } from "./healthy.js";
import { lengthOf } from "./lists.js";
import { bringIntoSight, frameMark, goToMark } from "./navigation.js";
import { instancesOf, rowOfLink, toldInstance } from "./story.js";
/** @import { View } from "./view.js" */

/** On each side of a chain, as a share of its length. */
const MARGIN = 0.12;

/**
 * From the chosen mark, or else from an instance, to its healthy counterpart.
 * @param {View} view
 * @param {Instance | undefined} instance
 */
export function healthyShift(view, instance = view.choice?.mark ? undefined : view.openInstance) {
	const mark = instance ? instance.mark : view.choice?.mark;
	if (!mark) return undefined;
	const { begin_ns, end_ns } = instance?.chain ?? {};
	return shiftToHealthy(view.model, mark, [begin_ns ?? mark.begin, end_ns ?? mark.end], instance?.healthy);
}

/**
 * A fault may last far longer than the stream was ever healthy, as a hang does. Then only its start
 * is shown, or the healthy side would be mostly faults too.
 * @param {View} view
 */
function fitToHealthy(view) {
	const { openInstance: instance, shift } = view;
	if (shift === undefined || !instance?.mark?.track.stream) return;
	const from = instance.chain.begin_ns ?? instance.begin;
	const length = healthyLength(instance.mark.track, from + shift);
	if (length > 0 && 2 * length < instance.end - from) view.show(from - MARGIN * length, from + length);
}

/**
 * Sets a healthy frame beside what is in sight, or takes it away.
 * @param {View} view
 * @param {Instance} [instance]
 */
export function compareWithHealthy(view, instance) {
	const mark = !instance && view.choice?.mark;
	if (view.shift !== undefined) return view.set({ shift: undefined });
	const own = healthyShift(view, instance);
	if (mark && own !== undefined) frameMark(view, mark);
	view.set({ shift: own ?? healthyShift(view, view.openInstance) });
	if (!mark || own === undefined) fitToHealthy(view);
}

/** @param {View} view */
export function frameInstance(view) {
	const instance = view.openInstance;
	if (!instance) return;
	// A damaged frame is brief, and says little without its neighbours.
	const neighbours = 4 * Math.max(lengthOf(instance), instance.mark?.facts.interval_ns ?? 0);
	const margin =
		(instance.chain.links.length ? MARGIN * lengthOf(instance) : neighbours) ||
		Math.min((view.last - view.first) / 8, 5e8);
	view.show(instance.begin - margin, instance.end + margin);
}

/**
 * Opens on the cause, which is the last link.
 * @param {View} view
 * @param {number} index
 */
function openInstance(view, index) {
	view.set({ instance: index, choice: undefined, range: undefined, tab: "details" });
	const instance = view.openInstance;
	view.link = (instance?.chain.links.length ?? 0) - 1;
	view.wanted = instance?.rows[0];
	if (view.shift !== undefined) view.shift = instance && healthyShift(view, instance);
	frameInstance(view);
	fitToHealthy(view);
	if (instance?.mark && view.link < 0) goToMark(view, instance.mark, false);
}

/**
 * @param {View} view
 * @param {number} index
 */
export function openFinding(view, index) {
	if (!view.model.data.report.findings[index]) return;
	view.set({ finding: index, onlyChain: true, shift: undefined });
	openInstance(view, toldInstance(view.model, index));
}

/** @param {View} view */
export function closeFinding(view) {
	view.set({ finding: -1, instance: -1, link: -1 });
	view.showAll();
}

/**
 * @param {View} view
 * @param {number} step
 */
export function stepFinding(view, step) {
	const count = view.model.data.report.findings.length;
	openFinding(view, (Math.max(view.finding, step < 0 ? 0 : -1) + step + count) % count);
}

/**
 * @param {View} view
 * @param {number} step
 */
export function stepInstance(view, step) {
	const count = instancesOf(view.model, view.finding).length;
	if (count) openInstance(view, (view.instance + step + count) % count);
}

/**
 * @param {View} view
 * @param {number} index
 */
export function openLink(view, index) {
	const instance = view.openInstance;
	const link = instance?.chain.links[index];
	if (!instance || !link) return;
	const row = rowOfLink(view.model, instance, link);
	if (row) bringIntoSight(view, row);
	if (instance.end < view.from || instance.begin > view.to) frameInstance(view);
	view.set({ link: index, choice: undefined, tab: "details" });
}

/**
 * @param {View} view
 * @param {number} step
 */
export function stepLink(view, step) {
	const count = view.openInstance?.chain.links.length ?? 0;
	openLink(view, (Math.max(view.link, step < 0 ? 0 : -1) + step + count) % count);
}
