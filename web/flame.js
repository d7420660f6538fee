// The flame graph of the whole run or of a range: where threads ran, or where they were blocked.
import { button, element } from "./dom.js";
import { counted, formatDuration, formatQuantity } from "./format.js";
import { compareNames, groupBy, highest, overlap, sumOf } from "./lists.js";
import { isDetailed, profilesOf } from "./model.js";
import { callsOf } from "./unpack.js";
/** @import { View } from "./view.js" */

/** @typedef {{track: Track, stack: number, count: number, weight: number}} Weighed */
/** @typedef {{name: string, call?: Call, count: number, weight: number, callees: Map<string, Flame>}} Flame */

const FLAME_LINE = 18;
/** Narrower calls are not drawn until the graph is zoomed. */
const LEAST_SHARE = 0.002;
const LEAST_NAMED = 0.025;
const LEAST_WITH_FIGURES = 0.25;
/** Of calls that each lead only to the next, so many at the end are drawn singly. */
const STEM_END = 3;

/**
 * What a graph can show: each event that was sampled, and "blocked".
 * @param {Model} model
 */
export function flameModes({ data }) {
	const events = profilesOf(data.report).map(({ event }) => event);
	const sleeps = data.shapes.some(([, kind, words]) => kind !== "stack" && "stack" in words);
	return sleeps || !events.length ? [...events, "blocked"] : events;
}

/**
 * @param {Model} model
 * @param {string} mode
 * @param {Stretch | undefined} range
 * @returns {Weighed[]}
 */
export function weighStacks({ tracks, data }, mode, range) {
	const [from, to] = range ?? [data.from_ns, data.to_ns];
	if (!range && data.windows)
		return data.profile.flatMap(([track, stack, event, count, weight]) =>
			(event ?? "blocked") === mode && weight > 0 ? { track: tracks[track], stack, count, weight } : [],
		);
	/** @param {Mark} mark */
	const counts = ({ words, begin, end }) =>
		"stack" in words && (words.event ?? "blocked") === mode && begin <= to && end >= from;
	return tracks.flatMap((track) =>
		[...groupBy(track.marks.filter(counts), ({ facts }) => facts.stack ?? 0)].flatMap(([stack, own]) => {
			const weight = sumOf(own, (mark) => mark.facts.weight ?? overlap(mark, from, to));
			return weight ? { track, stack, count: own.length, weight } : [];
		}),
	);
}

/**
 * The path that zooms to the heaviest stack with one of the calls, which may else be too narrow to see.
 * @param {Model} model
 * @param {Weighed[]} stacks
 * @param {(call: Call) => boolean} isWanted
 */
export function pathToCall({ data }, stacks, isWanted) {
	const heaviest = highest(
		stacks.filter(({ stack }) => callsOf(data, stack).some(isWanted)),
		({ weight }) => weight,
	);
	if (!heaviest) return undefined;
	const calls = callsOf(data, heaviest.stack);
	const callers = calls.slice(0, calls.findIndex(isWanted));
	return [heaviest.track.thread ?? heaviest.track.name, ...callers.map(([name]) => name)];
}

/**
 * Threads of one name count as one.
 * @param {Model} model
 * @param {Weighed[]} stacks
 */
function growFlames({ data }, stacks) {
	/** @type {Flame} */
	const root = { name: "all", count: 0, weight: 0, callees: new Map() };
	for (const { track, stack, count, weight } of stacks) {
		let flame = root;
		root.count += count;
		root.weight += weight;
		for (const call of [undefined, ...callsOf(data, stack)]) {
			const name = call?.[0] ?? track.thread ?? track.name;
			const callee = flame.callees.get(name) ?? { name, call, count: 0, weight: 0, callees: new Map() };
			flame.callees.set(name, callee);
			callee.count += count;
			callee.weight += weight;
			flame = callee;
		}
	}
	return root;
}

/**
 * The calls that share one box with this, so that a deep stack's branches stay in sight.
 * @param {Flame} flame
 * @param {(flame: Flame) => boolean} isFound
 */
function stemOf(flame, isFound) {
	const stem = [flame];
	for (let last = flame; last.call && last.callees.size === 1 && !isFound(last);) {
		[last] = last.callees.values();
		if (last.weight < flame.weight || last.call?.[2] !== flame.call?.[2]) break;
		stem.push(last);
	}
	return stem.length > STEM_END + 2 ? stem.slice(0, -STEM_END) : [flame];
}

/**
 * @param {View} view
 * @param {Flame} root
 * @param {boolean} blocked
 */
function graphOf(view, root, blocked) {
	const graph = element("div", "flames");
	const query = view.query.trim().toLowerCase();
	const { path } = view.flame;
	/** @param {Flame} flame */
	const isFound = ({ name }) => Boolean(query) && name.toLowerCase().includes(query);
	let deepest = 0;
	/** @type {(first: Flame, callers: string[], depth: number, left: number, width: number) => void} */
	const place = (first, callers, depth, left, width) => {
		const stem = depth <= path.length ? [first] : stemOf(first, isFound);
		const names = stem.map(({ name }) => name);
		const { name, call, count, weight, callees } = stem[stem.length - 1];
		const own = depth ? [...callers, ...names] : [];
		const amount = blocked ? formatDuration(weight) : counted(count, "sample");
		const figures = `${amount}, ${formatQuantity((100 * weight) / root.weight, "%")}`;
		const label = stem.length > 1 ? `${first.name} … ${name} (${stem.length} calls)` : name;
		const content = [width > LEAST_NAMED && label, width > LEAST_WITH_FIGURES && element("span", "", figures)];
		const zoom = () => view.set({ flame: { ...view.flame, path: own } });
		const box = button(own.join(";"), content, zoom, {
			className: `${!call ? "thread" : call[2] ? "kernel" : "user"}${isFound(first) ? " found" : ""}`,
			title: `${names.join(" > ")}${call?.[1] ? ` (${call[1]})` : ""}: ${figures}`,
			tabIndex: width > 0.05 ? 0 : -1,
		});
		Object.assign(box.style, { left: `${100 * left}%`, width: `${100 * width}%`, top: `${depth * FLAME_LINE}px` });
		graph.append(box);
		deepest = Math.max(deepest, depth);
		const onPath = callees.get(path[depth]);
		if (onPath && width === 1) return place(onPath, own, depth + 1, 0, 1);
		for (const callee of [...callees.values()].sort(
			(a, b) => b.weight - a.weight || compareNames(a.name, b.name),
		)) {
			const share = (width * callee.weight) / weight;
			if (share >= LEAST_SHARE || isFound(callee)) place(callee, own, depth + 1, left, share);
			left += share;
		}
	};
	place(root, [], 0, 0, 1);
	graph.style.height = `${(deepest + 1) * FLAME_LINE}px`;
	return graph;
}

/**
 * @param {View} view
 * @param {Weighed[]} stacks
 */
function scopeChooser(view, stacks) {
	const chosen = view.model.rows[Number(view.flame.scope)];
	const rows = [...groupBy(stacks, ({ track }) => track.row)].sort(
		([, a], [, b]) => sumOf(b, (each) => each.weight) - sumOf(a, (each) => each.weight),
	);
	const options = [...new Set([chosen, ...rows.map(([row]) => row)])].flatMap((row) =>
		row ? new Option(row.label, `${row.id}`) : [],
	);
	const chooser = /** @type {HTMLSelectElement} */ (
		element("select", "", new Option("All threads", "all"), ...options)
	);
	Object.assign(chooser, { value: view.flame.scope, ariaLabel: "Thread" }).dataset.name = "scope";
	chooser.addEventListener("change", () => view.set({ flame: { ...view.flame, scope: chooser.value, path: [] } }));
	return chooser;
}

/** @param {View} view */
export function flameGraph(view) {
	const { model, range, flame } = view;
	const modes = flameModes(model);
	const mode = modes.includes(flame.mode) ? flame.mode : modes[0];
	const blocked = mode === "blocked";
	const stacks = weighStacks(model, mode, range);
	const chosen = stacks.filter(({ track }) => flame.scope === "all" || `${track.row?.id}` === flame.scope);
	const buttons = modes.map((other) => {
		const title = other === "blocked" ? "Blocked" : model.data.report.other_profiles.length ? other : "Running";
		const choose = () => view.set({ flame: { ...flame, mode: other, path: [] } });
		return button(`mode ${other}`, title, choose, { ariaPressed: `${other === mode}` });
	});
	const meaning =
		range && !isDetailed(model, range)
			? "Only the parts of the range that are held in full."
			: `Width is ${blocked ? "time asleep" : mode}. Kernel code is orange. A click zooms.`;
	const controls = [...buttons, scopeChooser(view, stacks), element("span", "dim", meaning)];
	const graph = chosen.length
		? graphOf(view, growFlames(model, chosen), blocked)
		: element("p", "dim", blocked ? "No sleep here has a stack." : "No stack was sampled here.");
	return [element("div", "flame-graph", element("div", "controls", ...controls), graph)];
}
