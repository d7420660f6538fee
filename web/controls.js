// The keyboard, the buttons, the search box and the links of the findings.
import { byId, element } from "./dom.js";
import { formatDuration, formatMoment } from "./format.js";
import { frameMark, openFinding, search, stepMatch, stepPin } from "./navigation.js";
/** @import { View } from "./view.js" */

const ZOOM_STEP = 1.6;
const PAN_PIXELS = 120;

/**
 * @param {View} view
 * @param {boolean} dark
 */
function setTheme(view, dark = document.documentElement.dataset.theme !== "dark") {
	document.documentElement.dataset.theme = dark ? "dark" : "light";
	view.changed();
}

/** @param {View} view */
function fitPick(view) {
	if (view.range) view.show(...view.range);
	else if (view.pinned) frameMark(view, view.pinned);
}

/**
 * @param {View} view
 * @returns {Record<string, () => void>}
 */
function keyActions(view) {
	return {
		w: () => view.zoom(1 / ZOOM_STEP),
		"+": () => view.zoom(1 / ZOOM_STEP),
		"=": () => view.zoom(1 / ZOOM_STEP),
		s: () => view.zoom(ZOOM_STEP),
		"-": () => view.zoom(ZOOM_STEP),
		a: () => view.pan(-PAN_PIXELS),
		d: () => view.pan(PAN_PIXELS),
		0: () => view.showAll(),
		f: () => fitPick(view),
		r: () => view.measure(view.from, view.to),
		n: () => openFinding(view, (view.finding + 1) % Math.max(view.model.data.report.findings.length, 1)),
		t: () => setTheme(view),
		"/": () => byId("search").focus(),
		escape: () => view.pin(undefined),
		arrowleft: () => stepPin(view, -1, 0),
		arrowright: () => stepPin(view, 1, 0),
		arrowup: () => stepPin(view, 0, -1),
		arrowdown: () => stepPin(view, 0, 1),
	};
}

/** @param {View} view */
function watchKeys(view) {
	const actions = keyActions(view);
	addEventListener("keydown", (event) => {
		const action = actions[event.key.toLowerCase()];
		if (!action || event.ctrlKey || event.metaKey || event.altKey || event.target === byId("search")) return;
		// Elsewhere, these scroll the page.
		if (["ArrowUp", "ArrowDown"].includes(event.key) && event.target !== byId("timeline")) return;
		event.preventDefault();
		action();
	});
}

/** @param {View} view */
function watchSearch(view) {
	const box = /** @type {HTMLInputElement} */ (byId("search"));
	box.addEventListener("input", () => search(view, box.value));
	box.addEventListener("keydown", (event) => {
		if (event.key === "Enter") stepMatch(view, event.shiftKey ? -1 : 1);
		if (event.key !== "Escape") return;
		search(view, box.value = "");
		byId("timeline").focus();
	});
}

/** @param {View} view */
function watchFindings(view) {
	const follow = () => {
		const number = Number(/^#finding-([1-9]\d*)$/.exec(location.hash)?.[1]);
		if (number) openFinding(view, number - 1);
	};
	byId("findings").querySelectorAll("a").forEach((link, index) => link.addEventListener("click", (event) => {
		// The browser would take the focus away, and do nothing for a link that was already followed.
		event.preventDefault();
		if (link.href) history.replaceState(null, "", link.href);
		openFinding(view, index);
		byId("timeline").focus({ preventScroll: true });
	}));
	addEventListener("hashchange", follow);
	follow();
}

/**
 * Says which parts of a long capture are in full detail, with a button for each.
 * @param {View} view
 */
function offerDetail(view) {
	const { bucketed, detailed, data } = view.model;
	const buttons = detailed.map(([from, to]) => {
		const step = (to - from) / 10 || 1;
		const button = element("button", "", `${formatMoment(from, step)} to ${formatMoment(to, step)}`);
		button.addEventListener("click", () => view.show(from, to));
		return button;
	});
	byId("resolution").hidden = !bucketed.length;
	byId("resolution").append(
		`Shaded parts are summed up in buckets of ${formatDuration(data.bucket_ns)}; ` +
		`report --time FROM,TO gives a shorter period in full. ${buttons.length ? "Full detail:" : ""}`, ...buttons);
}

/** @param {View} view */
export function watchControls(view) {
	const dark = matchMedia("(prefers-color-scheme: dark)");
	dark.addEventListener("change", () => setTheme(view, dark.matches));
	setTheme(view, dark.matches);
	byId("theme").addEventListener("click", () => setTheme(view));
	byId("zoom-in").addEventListener("click", () => view.zoom(1 / 2));
	byId("zoom-out").addEventListener("click", () => view.zoom(2));
	byId("zoom-all").addEventListener("click", () => view.showAll());
	if (view.model.data.windows) offerDetail(view);
	watchKeys(view);
	watchSearch(view);
	watchFindings(view);
}
