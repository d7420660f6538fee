// Drives a headless browser for tests/browser.py: one JSON command a line in, the page's state out.
import { createRequire } from "node:module";
import { createInterface } from "node:readline";
import { pathToFileURL } from "node:url";

const puppeteer = createRequire(new URL("../../web/", import.meta.url))("puppeteer-core");
const executablePath = process.argv[2];
const isFirefox = executablePath.includes("firefox");
// Neither browser can look up a host, so its own background services stay silent.
const browser = await puppeteer.launch({
	executablePath,
	defaultViewport: { width: 1280, height: 720 },
	...(isFirefox
		? { browser: "firefox", extraPrefsFirefox: { "network.dns.disabled": true } }
		: { pipe: true, args: ["--no-sandbox", "--disable-gpu", "--host-resolver-rules=MAP * ~NOTFOUND"] }),
});
const page = await browser.newPage();
let errors = [];
let requests = [];
page.setDefaultTimeout(20000);
page.on("pageerror", (error) => errors.push(error.stack));
page.on("console", (message) => errors.push(message.text()));
page.on("request", (request) => requests.push(request.url()));

function painted() {
	return page.evaluate(() => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done))));
}

/** Where a time lies on the screen, `down` pixels below a row's name; with no row, on the ruler. */
function pointAt(time, row, down = 0) {
	return page.evaluate(
		(at, name, below) => {
			const canvas = document.querySelector("#timeline").getBoundingClientRect();
			const left = document.querySelector("#labels").getBoundingClientRect().right;
			const { from, to } = document.querySelector("#status").dataset;
			const title = [...document.querySelectorAll(".label")].find(
				({ dataset }) => dataset.row === name,
			)?.firstChild;
			const y = name ? title.getBoundingClientRect().y + 10 + below : canvas.y + 30;
			return [left + ((canvas.right - left) * (at - from)) / (to - from), y];
		},
		time,
		row,
		down,
	);
}

/** Each table in the panel, as rows of cells by heading: a figure's exact value, or else the text. */
function readTables() {
	for (const more of document.querySelectorAll(".more")) more.click();
	return Object.fromEntries(
		[...document.querySelectorAll("[data-table]")].map((table) => {
			const headings = [...table.querySelectorAll("th")].map((heading) => heading.textContent);
			return [
				table.dataset.table,
				[...table.querySelectorAll("tbody tr")].map((row) =>
					Object.fromEntries(
						[...row.cells].map(({ dataset, textContent }, i) => [
							headings[i],
							dataset.value ? JSON.parse(dataset.value) : textContent,
						]),
					),
				),
			];
		}),
	);
}

/** Names the parts that stick out sideways, leave the window, or lie under another. */
function findClipped() {
	const parts = [...document.querySelectorAll("html, header, aside, main, .toolbar, #period, #content, .label")];
	const controls = [
		...document.querySelectorAll("header > *, .toolbar button, #status, #key > *, #period > *, select"),
	];
	const isCovered = (control) => {
		const { left, right, top, bottom } = control.getBoundingClientRect();
		return (
			right > left + 8 &&
			[left + 3, right - 3].some((x) => !control.contains(document.elementFromPoint(x, (top + bottom) / 2)))
		);
	};
	return [
		...parts.filter(({ scrollWidth, clientWidth }) => scrollWidth > clientWidth),
		...controls.filter(isCovered),
		...(document.documentElement.scrollHeight > innerHeight ? [document.body] : []),
	].map((part) => part.id || part.className || part.tagName);
}

const commands = {
	async open(path, address = "", scheme = "light") {
		await page.goto("about:blank");
		if (!isFirefox) await page.emulateMediaFeatures([{ name: "prefers-color-scheme", value: scheme }]);
		[errors, requests] = [[], []];
		await page.goto(pathToFileURL(path).href + address);
		await page.waitForSelector("#status[data-from]");
		return page.evaluate(() => performance.getEntriesByName("timeline painted")[0].startTime);
	},
	go: (address) =>
		page.evaluate(
			(hash) =>
				new Promise((done) => {
					addEventListener("hashchange", () => done(), { once: true });
					location.hash = hash;
				}),
			address,
		),
	/** Once the page has caught up with the last input. */
	async address() {
		await new Promise((done) => setTimeout(done, 500));
		return page.evaluate(() => location.hash);
	},
	click: (selector) => page.click(selector),
	async press(...keys) {
		for (const key of keys) {
			await page.keyboard.press(key);
			await painted();
		}
	},
	async search(text) {
		await page.$eval("#search", (box) => box.select());
		await page.focus("#search");
		await page.keyboard.type(text);
		await page.waitForFunction(() => / of |^0 found/.test(document.querySelector("#matches").textContent));
		await commands.address();
	},
	hover: async (...place) => page.mouse.move(...(await pointAt(...place))),
	pick: async (...place) => page.mouse.click(...(await pointAt(...place))),
	wheel: (deltaY) => page.mouse.wheel({ deltaY }),
	async drag(from, to, row) {
		const [start, end] = [await pointAt(from, row), await pointAt(to, row)];
		await page.mouse.move(...start);
		await page.mouse.down();
		await page.mouse.move(...end, { steps: 2 });
		await page.mouse.up();
	},
	texts: (selector) => page.$$eval(selector, (all) => all.map((each) => each.title || each.textContent)),
	async tables() {
		const tables = {};
		for (const tab of await page.$$eval("#tabs button", (all) => all.map(({ dataset }) => dataset.name))) {
			await page.$eval(`#tabs [data-name="${tab}"]`, (button) => button.click());
			await painted();
			Object.assign(tables, await page.evaluate(readTables));
		}
		return tables;
	},
	clipped: () => page.evaluate(findClipped),
	async colour(...place) {
		return page.$eval(
			"#timeline",
			(canvas, [x, y]) => {
				const copy = new OffscreenCanvas(1, 1).getContext("2d");
				const box = canvas.getBoundingClientRect();
				copy.drawImage(canvas, Math.round(box.x - x), Math.round(box.y - y));
				return [...copy.getImageData(0, 0, 1, 1).data].slice(0, 3);
			},
			await pointAt(...place),
		);
	},
	async screenshot(path) {
		await page.screenshot({ path });
	},
};

async function state() {
	await painted();
	return page.evaluate(() => ({
		...Object.fromEntries(
			[...document.querySelectorAll("body [id]:not(script)")].map((part) => [
				part.id,
				part.hidden ? null : part.innerText.replace(/\s+/g, " "),
			]),
		),
		view: ["from", "to"].map((edge) => Number(document.querySelector("#status")?.dataset[edge])),
		rows: [...document.querySelectorAll(".label")]
			.sort((a, b) => a.offsetTop - b.offsetTop)
			.map(({ dataset }) => dataset.row),
		chosen: document.querySelector(".label.chosen")?.dataset.row ?? null,
	}));
}

for await (const line of createInterface({ input: process.stdin })) {
	const [name, ...parameters] = JSON.parse(line);
	const result = await commands[name](...parameters).catch((error) => void errors.push(error.message));
	console.log(JSON.stringify({ ...(await state()), result, errors, requests }));
}
await browser.close();
