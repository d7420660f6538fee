// The report's opening sentences, and its findings, of which the open one shows its chain.
import { button, byId, element, rebuild } from "./dom.js";
import { counted, formatDuration, formatMoment, formatQuantity } from "./format.js";
import { markTitle } from "./marks.js";
import { closeFinding, compareWithHealthy, healthyShift, openFinding, openLink, stepInstance } from "./tour.js";
import { instancesOf, isGrave } from "./story.js";
/** @import { View } from "./view.js" */

/** Sentences past so many letters are folded away, unless they warn or tell of the first faults. */
const OPENING_LETTERS = 160;
const OPENING_FAULTS = 2;

/**
 * No line breaks between a figure and its unit.
 * @param {string} text
 */
function keepUnits(text) {
	return text.replace(/(?<=\d) (?=([mun]?s|[kMG]?(B|Hz))\b)/g, "\u00a0");
}

/**
 * The file, or the folder of several.
 * @param {Summary} report
 */
function subjectOf({ inputs }) {
	const paths = [...new Set(inputs.map((input) => input.name))];
	/** @param {string} path */
	const folderOf = (path) => path.split("/").at(-2);
	const folder = paths.length > 2 && new Set(paths.map(folderOf)).size === 1 && folderOf(paths[0]);
	return folder ? `${folder}/ (${paths.length} files)` : paths.map((path) => path.split("/").at(-1)).join(", ");
}

/** @param {Model} model */
export function showOpening({ file: { verdict, findings }, data: { report } }) {
	const lines = verdict.map(({ text, tone }) =>
		element("p", tone, tone === "advice" ? `Try: ${text}` : keepUnits(text)),
	);
	let room = OPENING_LETTERS * (findings.length ? 1 : 3);
	const folded = lines.filter((line, i) => {
		const { text, tone } = verdict[i];
		room -= text.length;
		return room < 0 && i > 0 && tone !== "warning" && !(tone === "bad" && i < OPENING_FAULTS);
	});
	document.title = `${subjectOf(report)} · socscope`;
	document.body.classList.toggle("no-findings", !findings.length);
	byId("subject").textContent =
		`${subjectOf(report)}${report.duration_ns ? ` · ${formatDuration(report.duration_ns)}` : ""}`;
	byId("verdict").append(...lines.filter((line) => !folded.includes(line)));
	if (folded.length)
		byId("verdict").append(element("details", "", element("summary", "", `${folded.length} more`), ...folded));
}

/**
 * @param {View} view
 * @param {Instance} instance
 */
function stepper(view, { time, mark }) {
	const count = instancesOf(view.model, view.finding).length;
	const what = mark && mark.kind !== "task" ? `${markTitle(mark)} ` : "";
	const words = `${count > 1 ? `${view.instance + 1} of ${count}: ` : ""}${what}at ${formatMoment(time)}`;
	/** @type {(step: number, arrow: string, title: string) => HTMLElement | false} */
	const turn = (step, arrow, title) =>
		count > 1 && button(`instance ${step}`, arrow, () => stepInstance(view, step), { title, ariaLabel: title });
	return element(
		"div",
		"stepper",
		turn(-1, "‹", "The instance before (,)"),
		element("span", "", words),
		turn(1, "›", "The next instance (.)"),
	);
}

/**
 * @param {View} view
 * @param {ChainLink} link
 * @param {number} index
 */
function linkItem(view, { subject, deed, calls, element: part, duration_ns, usual_ns }, index) {
	const usually = usual_ns === null ? "" : `, usually ${usual_ns ? formatDuration(usual_ns) : "none"}`;
	const place = [part && `in ${part}`, calls].filter(Boolean).join(", ");
	return element(
		"li",
		"",
		button(
			`link ${index}`,
			[
				element("span", "number", `${index + 1}`),
				element(
					"span",
					"",
					element("strong", "", subject),
					` ${deed}`,
					duration_ns !== null && element("span", "figures", `${formatDuration(duration_ns)}${usually}`),
					place && element("span", "calls", place),
				),
			],
			() => openLink(view, index),
			{ ariaCurrent: index === view.link ? "true" : null },
		),
	);
}

/** @param {Summary["findings"][number]} finding */
function evidenceOf({ evidence }) {
	/** @type {(value: number, unit: string | null) => string} Counts stay exact. */
	const figure = (value, unit) =>
		unit === "frames"
			? counted(value, "frame")
			: !unit && Number.isInteger(value)
				? String(value)
				: formatQuantity(value, unit);
	return element(
		"p",
		"dim",
		evidence
			.flatMap(({ name, value, unit }) => (value === null ? [] : `${name} ${figure(value, unit)}`))
			.join(" · "),
	);
}

/** @param {View} view */
function openPart(view) {
	const { model, openInstance: instance } = view;
	const { remarks, advice } = model.file.findings[view.finding];
	const links = instance?.chain.links ?? [];
	const comparing = view.shift !== undefined;
	const canCompare = comparing || healthyShift(view, instance) !== undefined;
	return element(
		"div",
		"evidence",
		instance && stepper(view, instance),
		links.length > 0 && element("ol", "chain", ...links.map((link, index) => linkItem(view, link, index))),
		instance?.borrowed &&
			element("p", "dim", "This instance's own chain was not kept. These links are the finding's."),
		element(
			"div",
			"controls",
			links.length > 0 &&
				button(
					"compare",
					canCompare ? "Beside a healthy frame" : "No healthy frame",
					() => compareWithHealthy(view, instance),
					{ ariaPressed: `${comparing}`, disabled: !canCompare, title: "C" },
				),
			Boolean(instance?.rows.length) &&
				button("rows", "All rows", () => view.set({ onlyChain: !view.onlyChain, wanted: instance?.rows[0] }), {
					ariaPressed: `${!view.onlyChain}`,
					title: "O",
				}),
		),
		advice && element("p", "advice", element("strong", "", "Try: "), `${advice}.`),
		remarks.length > 0 && element("p", "", keepUnits(remarks.join(" "))),
		!links.length && evidenceOf(model.data.report.findings[view.finding]),
	);
}

/** @param {View} view */
export function showFindings(view) {
	const { file, data } = view.model;
	const list = byId("findings");
	const inputs = [view.finding, view.instance, view.link, view.onlyChain, view.shift];
	const changed = rebuild(list, inputs, () =>
		file.findings.map(({ text }, index) => {
			const open = index === view.finding;
			return element(
				"li",
				isGrave(data.report.findings[index]) ? "" : "mild",
				button(
					`finding ${index}`,
					[element("span", "number", `${index + 1}`), element("span", "", keepUnits(text))],
					() => (open ? closeFinding(view) : openFinding(view, index)),
					{ ariaExpanded: `${open}` },
				),
				open && openPart(view),
			);
		}),
	);
	if (changed && view.finding > 0) list.children[view.finding].scrollIntoView({ block: "nearest" });
}
