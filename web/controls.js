// The keyboard, the buttons, the search box and the panel's edge.
import { readAddress, writeAddress } from "./address.js";
import { byId, element } from "./dom.js";
import { canFold } from "./layout.js";
import { followArrow, frameMark, stepChoice } from "./navigation.js";
import { compareWithHealthy, frameInstance, stepFinding, stepInstance, stepLink } from "./tour.js";
import { hover, measureAndShow } from "./pointer.js";
import { stepSearch } from "./search.js";
/** @import { View } from "./view.js" */

const ZOOM_STEP = 1.6;
const PAN_PIXELS = 120;
const TYPING_PAUSE_MS = 200;
const LEAST_PANEL_HEIGHT = 36;

/**
 * @param {View} view
 * @param {boolean} dark
 */
function setTheme(view, dark = document.documentElement.dataset.theme !== "dark") {
	document.documentElement.dataset.theme = dark ? "dark" : "light";
	view.changed();
}

/** @param {View} view */
function fit(view) {
	if (view.choice?.mark) frameMark(view, view.choice.mark);
	else if (view.range) view.show(...view.range);
	else frameInstance(view);
}

/** @param {View} view */
function measureChoice(view) {
	const { begin = view.from, end = view.to } = view.choice?.mark ?? {};
	measureAndShow(view, begin, end);
}

function showHelp() {
	/** @type {HTMLDialogElement} */ (byId("help")).showModal();
}

/**
 * Each entry has its keys, what they do, and the action, which gets the place of the key among them.
 * @param {View} view
 * @returns {[string[], string, (which: number) => void][]}
 */
function keyTable(view) {
	/** @type {(action: (step: number) => void) => (which: number) => void} */
	const backOrOn = (action) => (which) => action(which % 2 ? 1 : -1);
	/** @type {(action: (row: Row) => void) => () => void} */
	const onRow = (action) => () => view.choice && action(view.choice.row);
	return [
		[["N", "n"], "the finding before, the next", backOrOn((step) => stepFinding(view, step))],
		[[",", "."], "its instance before, the next", backOrOn((step) => stepInstance(view, step))],
		[["k", "j"], "the link before, the next", backOrOn((step) => stepLink(view, step))],
		[["c"], "set a healthy frame beside it", () => compareWithHealthy(view)],
		[
			["o"],
			"only the chain's rows, or all",
			() => view.set({ onlyChain: !view.onlyChain, wanted: view.openInstance?.rows[0] }),
		],
		[["w", "s", "+", "-", "="], "zoom, as does the wheel", backOrOn((step) => view.zoom(ZOOM_STEP ** step))],
		[["a", "d"], "move, as does a drag", backOrOn((step) => view.pan(step * PAN_PIXELS))],
		[["0"], "show the whole run", () => view.showAll()],
		[["f"], "fit the event, range or finding", () => fit(view)],
		[["ArrowLeft", "ArrowRight"], "step through events and samples", backOrOn((step) => stepChoice(view, step, 0))],
		[["ArrowUp", "ArrowDown"], "step through rows", backOrOn((step) => stepChoice(view, 0, step))],
		[["[", "]"], "follow a wake-up or fence back, on", (which) => followArrow(view, !which)],
		[["p"], "pin the row", onRow((row) => row.members.length || view.toggle(view.pins, row))],
		[["x"], "fold or unfold it", onRow((row) => canFold(row) && view.toggle(view.toggled, row))],
		[["r"], "measure what is in sight", () => measureAndShow(view, view.from, view.to)],
		[["m"], "measure the event", () => measureChoice(view)],
		[["g"], "flame graph", () => view.set({ tab: "flame" })],
		[["/"], "search; Enter finds the next", () => byId("search").focus()],
		[["Escape"], "drop the event and the range", () => view.set({ choice: undefined, range: undefined })],
		[["t"], "light or dark", () => setTheme(view)],
		[["?"], "these keys", showHelp],
	];
}

/** @param {View} view */
function watchKeys(view) {
	const table = keyTable(view);
	/** @type {Record<string, string>} */
	const names = { ArrowLeft: "←", ArrowRight: "→", ArrowUp: "↑", ArrowDown: "↓", Escape: "Esc", N: "Shift+N" };
	byId("keys").append(
		...table.map(([keys, words]) =>
			element(
				"div",
				"",
				element(
					"dt",
					"",
					...keys.slice(0, 2).map((key) => element("kbd", "", names[key] ?? key.toUpperCase())),
				),
				element("dd", "", words),
			),
		),
	);
	addEventListener("keydown", (event) => {
		const { key, target } = event;
		const entry = table.find(([keys]) => keys.includes(key));
		if (!entry || event.ctrlKey || event.metaKey || event.altKey || !(target instanceof Element)) return;
		// In the panel, the arrows scroll.
		if (target.closest("input, select, dialog") || (key.startsWith("Arrow") && target.closest("#content"))) return;
		event.preventDefault();
		hover(view);
		entry[2](entry[0].indexOf(key));
	});
}

/** @param {View} view */
function watchSearch(view) {
	const box = /** @type {HTMLInputElement} */ (byId("search"));
	/** @type {number | undefined} */
	let pause;
	/** @param {number} step */
	const seek = (step) => {
		clearTimeout(pause);
		view.set({ query: box.value });
		stepSearch(view, step);
	};
	box.addEventListener("input", () => {
		clearTimeout(pause);
		pause = setTimeout(seek, TYPING_PAUSE_MS, 1);
	});
	box.addEventListener("keydown", (event) => {
		if (event.key === "Enter") seek(event.shiftKey ? -1 : 1);
		if (event.key !== "Escape") return;
		box.value = "";
		seek(1);
		byId("timeline").focus();
	});
}

function watchPanelEdge() {
	const edge = byId("edge");
	const panel = byId("panel");
	/** @param {number} height */
	const resize = (height) => {
		panel.style.flex = `1 0 ${Math.min(Math.max(height, LEAST_PANEL_HEIGHT), innerHeight - 220)}px`;
	};
	edge.addEventListener("pointerdown", ({ pointerId }) => edge.setPointerCapture(pointerId));
	edge.addEventListener(
		"pointermove",
		({ pointerId, clientY }) => edge.hasPointerCapture(pointerId) && resize(innerHeight - clientY),
	);
	byId("enlarge").addEventListener("click", () => {
		if (panel.style.flex) panel.style.flex = "";
		else resize(innerHeight);
	});
}

/** @param {View} view */
async function copyLink(view) {
	writeAddress(view);
	const copied = await navigator.clipboard?.writeText(location.href).then(
		() => true,
		() => false,
	);
	byId("share").textContent = copied ? "Copied" : "Copy the address";
	setTimeout(() => {
		byId("share").textContent = "Copy link";
	}, 2000);
}

/** @param {View} view */
export function watchControls(view) {
	const dark = matchMedia("(prefers-color-scheme: dark)");
	const clicks = {
		theme: () => setTheme(view),
		share: () => copyLink(view),
		"show-help": showHelp,
		"zoom-in": () => view.zoom(1 / 2),
		"zoom-out": () => view.zoom(2),
		"zoom-all": () => view.showAll(),
	};
	dark.addEventListener("change", () => setTheme(view, dark.matches));
	setTheme(view, dark.matches);
	for (const [id, action] of Object.entries(clicks)) byId(id).addEventListener("click", action);
	addEventListener("hashchange", ({ newURL }) => readAddress(view, newURL));
	watchKeys(view);
	watchSearch(view);
	watchPanelEdge();
}
