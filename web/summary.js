// Fills in the parts of the page that never change: findings, cards, figures, losses and inputs.
import { byId, element, table } from "./dom.js";
import { counted, formatCount, formatDuration, formatMoment, formatQuantity } from "./format.js";

const MAX_CARDS = 8;

/** @param {Finding} finding */
export function isGrave(finding) {
	return !["late_frames", "rate_change", "coincidence", "impossible_reading"].includes(finding.kind);
}

/**
 * Counts and thread ids stay exact.
 * @param {number} value
 * @param {string | null} unit
 */
function evidenceFigure(value, unit) {
	if (unit === "frames") return counted(value, "frame");
	return !unit && Number.isInteger(value) ? String(value) : formatQuantity(value, unit);
}

/**
 * @param {Finding} finding
 * @param {number} index
 */
function findingItem(finding, index) {
	const evidence = finding.evidence.flatMap(({ name, value, unit }) =>
		value === null ? [] : element("span", "", `${name} `, element("b", "", evidenceFigure(value, unit))));
	const link = element("a", "", element("span", "number", String(index + 1)),
		element("span", "text", finding.text, element("span", "evidence", ...evidence)));
	if (finding.time_ns !== null) {
		link.setAttribute("href", `#finding-${index + 1}`);
		link.append(element("span", "place", `${formatMoment(finding.time_ns)} →`));
	}
	return element("li", isGrave(finding) ? "" : "mild", link);
}

/** @param {PageData} data */
function verdictOf({ report, tracks }) {
	const sentences = [];
	if (!tracks.length) sentences.push("No frames, engine tasks or counters were found.");
	else if (!report.findings.length) sentences.push("No findings.");
	for (const { text, advice } of report.bounds) sentences.push(advice ? `${text} Try: ${advice}.` : text);
	if (report.losses.length)
		sentences.push("Some data was lost, so the figures cover only the rest: see Losses below.");
	return sentences.join(" ");
}

/**
 * @param {string} tone
 * @param {string} name
 * @param {string} figure
 * @param {string} remark
 */
function card(tone, name, figure, remark) {
	const made = element("div", `card ${tone}`,
		element("p", "", name), element("b", "", figure), element("p", "", remark));
	made.title = `${name}: ${figure}, ${remark}`;
	return made;
}

/** @param {Summary["loads"][number]} load */
function engineCard({ name, estimated, tasks, load_percent, clock_hz }) {
	const facts = [
		...tasks === null ? [] : [counted(tasks, "task")],
		...clock_hz === null ? [] : [formatQuantity(clock_hz, "Hz")],
	];
	return load_percent === null ? card("", name, "-", [...facts, "not timed"].join(", ")) :
		card("", estimated ? `${name}, estimated` : name, `${formatQuantity(load_percent, "%")} busy`,
			facts.join(", ") || "on average");
}

/** @param {Summary} report */
function cardsOf(report) {
	const streams = report.frame_streams.flatMap(({ name, frames, dropped, damaged, fps, latency_ns }) => [
		dropped === null ? card("", name, "drops unknown", `${counted(frames, "frame")} arrived`) :
			card(dropped || damaged ? "bad" : report.losses.length ? "" : "good", name,
				`${formatCount(dropped)} dropped`,
				`of ${counted(frames + dropped, "frame")}${damaged ? `; ${formatCount(damaged)} damaged` : ""}`),
		card("", name, formatQuantity(fps, "fps"), `latency up to ${formatDuration(latency_ns.max)}`),
	]);
	const engines = report.loads.filter(({ tasks, load_percent }) => tasks !== null || load_percent !== null)
		.sort((a, b) => (b.load_percent ?? -1) - (a.load_percent ?? -1)).map(engineCard);
	return [...streams, ...engines].slice(0, MAX_CARDS);
}

/** @param {PageData} data */
function provenanceOf({ report: { losses, inputs, notes }, counter_limit }) {
	const lost = losses.map(({ records, input, source, reason }) =>
		[records === null ? "unknown" : formatCount(records), input ?? source, reason]);
	const read = inputs.map(({ name, source, aligned }) =>
		[name, source, aligned ? "" : "unaligned: its times count from its own start"]);
	const remarks = notes.map((note) => note.text);
	if (counter_limit) remarks.push(`At most ${counter_limit} counters are charted. The exports hold them all.`);
	return [
		...lost.length ? [element("h2", "", "Losses"), table(["Records", "Input", "Reason"], lost)] : [],
		element("h2", "", "Inputs"),
		table(["Input", "Source", ""], read),
		...remarks.map((remark) => element("p", "remark", remark)),
	];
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

/** @param {PageData} data */
export function showSummary(data) {
	const { report } = data, figures = byId("figures");
	document.title = `${subjectOf(report)} · socscope`;
	byId("subject").textContent = `${subjectOf(report)} · ${formatDuration(report.duration_ns)}`;
	byId("findings").append(...report.findings.map(findingItem));
	byId("verdict").textContent = verdictOf(data);
	byId("cards").append(...cardsOf(report));
	byId("provenance").append(...provenanceOf(data));
	figures.textContent = data.figures.trim();
	if (!data.figures) figures.parentElement?.remove();
}
