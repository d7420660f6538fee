// Figures as people read them. An unknown one reads "-".

/** @param {number} value */
function threeDigits(value) {
	const size = Math.abs(value);
	if (size && size < 0.1) return value.toPrecision(2);
	return value.toFixed(size >= 99.95 || !size ? 0 : size >= 9.995 ? 1 : 2);
}

/** @param {number | null} ns */
export function formatDuration(ns) {
	if (ns === null || !Number.isFinite(ns)) return "-";
	if (ns < 999.5) return `${Math.round(ns)} ns`;
	if (ns < 999.5e3) return `${threeDigits(ns / 1e3)} µs`;
	if (ns < 999.5e6) return `${threeDigits(ns / 1e6)} ms`;
	return `${threeDigits(ns / 1e9)} s`;
}

/**
 * A place on the timeline, with enough digits to tell it from one `step` away.
 * @param {number} ns
 */
export function formatMoment(ns, step = 1e6) {
	const digits = Math.min(9, Math.max(0, 9 - Math.floor(Math.log10(step) + 1e-9)));
	return `${(ns / 1e9).toFixed(digits)} s`;
}

/**
 * A time as --time and the address take it: in seconds, with all its digits.
 * @param {number} ns
 */
export function exactSeconds(ns) {
	return (ns / 1e9).toFixed(9).replace(/\.?0+$/, "");
}

/** @param {number} count */
export function formatCount(count) {
	return Math.round(count).toLocaleString("en");
}

/**
 * @param {number} count
 * @param {string} noun
 */
export function counted(count, noun) {
	return `${formatCount(count)} ${noun}${Math.round(count) === 1 ? "" : "s"}`;
}

/**
 * @param {number | null} value
 * @param {string | null} unit a base unit, perhaps with "/s"
 */
export function formatQuantity(value, unit) {
	if (value === null || !Number.isFinite(value)) return "-";
	if (unit === "ns") return formatDuration(value);
	if (unit === "ns/s") return `${formatDuration(value)}/s`;
	if (unit === "%") return `${value.toFixed(1)}%`;
	if (unit === "W" && value && Math.abs(value) < 0.9995) return `${threeDigits(value * 1000)} mW`;
	const power = Math.min(4, Math.max(0, Math.floor(Math.log10(Math.abs(value) / 0.9995) / 3)));
	const prefix = ["", "k", "M", "G", "T"][power];
	const number =
		!power && Math.abs(value - Math.round(value)) < 1e-6 ? Math.round(value) : threeDigits(value / 1000 ** power);
	const symbol = (unit ?? "").replace(/^bytes/, "B").replace(/^C$/, "°C");
	if (/^(B|B\/s|Hz|W)$/.test(symbol)) return `${number} ${prefix}${symbol}`;
	return `${number}${prefix}${/^[^/]/.test(symbol) ? " " : ""}${symbol}`;
}

/**
 * The least of 1, 2, 5, 10, 20... that reaches `least`.
 * @param {number} least
 */
export function roundStep(least) {
	const decade = 10 ** Math.floor(Math.log10(least));
	return decade * ([1, 2, 5].find((factor) => decade * factor >= least) ?? 10);
}
