// The panel's tab of details: the chosen link, mark or place in a chart.
import { arrowsInto, arrowsOutOf } from "./arrows.js";
import { describeChart, describeMark } from "./details.js";
import { button, element, factSheet, swatch } from "./dom.js";
import { formatDuration } from "./format.js";
import { isTroubleFree } from "./healthy.js";
import { groupBy, highest, overlap, sumOf } from "./lists.js";
import { isAsleep, markTitle } from "./marks.js";
import { isDetailed } from "./model.js";
import { goToMark } from "./navigation.js";
import { rowOfLink } from "./story.js";
import { compareWithHealthy, healthyShift } from "./tour.js";
import { callsOf } from "./unpack.js";
/** @import { View } from "./view.js" */

const MAX_FOLLOWERS = 6;
/** @type {ThreadState[]} */
const STATES = ["running", "runnable", "blocked", "stopped", "sleeping", "unknown"];

/**
 * @param {Model} model
 * @param {number} stack
 * @param {string} title
 */
function stackOf({ data }, stack, title = "Stack") {
	const calls = callsOf(data, stack).map(([name, object, inKernel]) =>
		Object.assign(element("li", inKernel ? "kernel" : "user", name), { title: object ?? "" }),
	);
	return calls.length > 0 && element("div", "stack", element("span", "dim", title), element("ol", "", ...calls));
}

/**
 * How a thread spent a stretch, as a bar.
 * @param {Track} track
 * @param {Stretch} stretch
 * @param {string} title
 */
function statesBar({ marks }, [from, to], title, remark = "") {
	const parts = STATES.map((state) => ({
		state,
		ns: sumOf(marks, (mark) => (mark.kind === state ? overlap(mark, from, to) : 0)),
	})).filter(({ ns }) => ns);
	const pieces = parts.map(({ state, ns }) => {
		const piece = swatch(`var(--${state})`);
		piece.style.width = `${(100 * ns) / (to - from)}%`;
		return piece;
	});
	const words = parts.map(
		({ state, ns }) => `${state === "runnable" ? "waiting for a CPU" : state} ${formatDuration(ns)}`,
	);
	return element(
		"div",
		"states",
		element("span", "dim", title),
		element("span", "strip", ...pieces),
		words.join(", "),
		remark && element("em", "dim", remark),
	);
}

/**
 * The stack in which a link's thread was sampled most often.
 * @param {Row | undefined} row
 * @param {ChainLink} link
 */
function commonestStack(row, { stretches }) {
	const samples =
		row?.bands
			.find(({ kind }) => kind === "samples")
			?.track.marks.filter(({ begin }) => stretches.some(([from, to]) => begin >= from && begin <= to)) ?? [];
	return highest([...groupBy(samples, ({ facts }) => facts.stack ?? 0)], ([, own]) => own.length)?.[0] ?? 0;
}

/**
 * @param {View} view
 * @param {Track} states of the link's thread
 * @param {ChainLink} link
 * @param {Stretch} stretch that the chain explains
 */
function threadDetails(view, states, link, stretch) {
	const { model } = view;
	const shift = healthyShift(view) ?? NaN;
	/** @type {Stretch} */
	const healthy = [stretch[0] + shift, stretch[1] + shift];
	const stream = view.openInstance?.mark?.track;
	const ran = link.kind === "cpu" || link.kind === "preempted";
	const flame = { mode: ran ? "" : "blocked", scope: `${states.row?.id}`, path: [] };
	const openFlames = () => view.set({ tab: "flame", range: stretch, flame });
	const stack =
		stackOf(model, link.stack) || (ran && stackOf(model, commonestStack(states.row, link), "Most often in"));
	return [
		isDetailed(model, stretch) && statesBar(states, stretch, "This time"),
		// It can hold more frames than "usually" is for, so the two differ.
		stream &&
			isTroubleFree(model, stream, healthy) &&
			statesBar(states, healthy, "Healthy", "over the same length of time"),
		stack,
		stack && element("div", "controls", button("flames", "Its flame graph", openFlames)),
	];
}

/**
 * @param {View} view
 * @param {Instance} instance
 * @param {ChainLink} link
 */
function linkDetails(view, instance, link) {
	const { subject, deed, duration_ns, usual_ns, element: part } = link;
	/** @type {Stretch} */
	const stretch = [instance.chain.begin_ns ?? instance.begin, instance.chain.end_ns ?? instance.end];
	const track = rowOfLink(view.model, instance, link)?.bands[0].track;
	const whole = formatDuration(stretch[1] - stretch[0]);
	const sheet = factSheet(`${subject} ${deed}`, [
		...(duration_ns === null ? [] : [["took", `${formatDuration(duration_ns)} of ${whole}`]]),
		...(usual_ns === null ? [] : [["usually", usual_ns ? formatDuration(usual_ns) : "none"]]),
		...(part ? [["in the element", part]] : []),
	]);
	if (track?.kind === "states") return [...sheet, ...threadDetails(view, track, link, stretch)];
	/** @param {Mark} mark */
	const guiltOf = (mark) =>
		sumOf(link.stretches.length ? link.stretches : [stretch], (each) => overlap(mark, ...each));
	const task = highest(track?.marks.filter((mark) => mark.kind === "task" && guiltOf(mark)) ?? [], guiltOf);
	const evidence = task ?? instance.mark;
	return [...sheet, stackOf(view.model, link.stack), ...(evidence ? markDetails(view, evidence) : [])];
}

/**
 * @param {View} view
 * @param {Mark} mark
 */
function markDetails(view, mark) {
	const { model } = view;
	/** @type {(lead: string, other: Mark) => HTMLElement} */
	const follower = (lead, other) => {
		const label = other.band?.row.label;
		const title = markTitle(other);
		return button(`${lead} ${other.id}`, `${lead} ${label}${title === label ? "" : `: ${title}`}`, () =>
			goToMark(view, other, false),
		);
	};
	const original = mark.track.row !== mark.band?.row && mark.track.marks.find(({ id }) => id === mark.id);
	return [
		...describeMark(model, mark),
		element(
			"div",
			"controls",
			...arrowsInto(model, mark).map(({ from }) => follower(isAsleep(mark) ? "← Woken by" : "← After", from)),
			...arrowsOutOf(model, mark)
				.slice(0, MAX_FOLLOWERS)
				.map(({ to }) => follower(isAsleep(to) ? "→ Woke" : "→ Before", to)),
			original && follower("On", original),
			view.choice &&
				view.shift === undefined &&
				healthyShift(view) !== undefined &&
				button("healthy", mark.track.stream ? "Beside a healthy frame" : "Beside a usual one", () =>
					compareWithHealthy(view),
				),
		),
		stackOf(model, mark.facts.stack ?? 0),
	];
}

/** @param {View} view */
export function inspect(view) {
	const { choice, openInstance: instance } = view;
	const link = instance?.chain.links[view.link];
	if (choice?.mark) return markDetails(view, choice.mark);
	if (choice?.row.lines.length) {
		const meanings = choice.row.lines
			.flatMap(({ tracks }) => tracks)
			.map(({ name, series, method }) =>
				element("p", "dim", [name, series?.description, method].filter(Boolean).join(" · ")),
			);
		return [...describeChart(choice.row, choice.time, view.pixel), ...meanings];
	}
	if (instance && link) return linkDetails(view, instance, link);
	return [
		element("p", "dim", "Click anything on the timeline for its details, or drag on the ruler to measure a range."),
	];
}
