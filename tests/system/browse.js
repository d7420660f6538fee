// Drives headless Chromium for tests/browser.py: one JSON command a line in, the page's state out.
import { createRequire } from "node:module";
import { createInterface } from "node:readline";
import { pathToFileURL } from "node:url";

const { chromium } = createRequire(new URL("../../web/", import.meta.url))("playwright-core");
const browser = await chromium.launch({ executablePath: process.argv[2], args: ["--disable-gpu", "--disable-quic"] });
const page = await browser.newPage({ viewport: { width: 1280, height: 900 } });
let errors = [], requests = [];
page.on("pageerror", (error) => errors.push(error.stack));
page.on("console", (message) => errors.push(message.text()));
page.on("request", (request) => requests.push(request.url()));

/** Where a time lies on the screen, `down` pixels into the canvas. */
async function pointAt(time, down) {
	await page.locator("#timeline").scrollIntoViewIfNeeded();
	const { x, y, width } = await page.locator("#timeline").boundingBox();
	const { from, to } = await page.locator("#status").evaluate((status) => ({ ...status.dataset }));
	const labels = 160;
	return [x + labels + (width - labels) * (time - from) / (to - from), y + down];
}

const commands = {
	async open(path, scheme = "light") {
		await page.goto("about:blank");
		await page.emulateMedia({ colorScheme: scheme });
		[errors, requests] = [[], []];
		await page.goto(pathToFileURL(path).href);
		await page.waitForSelector("#status[data-from]");
		return page.evaluate(() => performance.getEntriesByName("timeline painted")[0].startTime);
	},
	click: (selector) => page.click(selector),
	press: (key) => page.keyboard.press(key),
	type: (text) => page.keyboard.type(text),
	hover: async (time, down) => page.mouse.move(...await pointAt(time, down)),
	wheel: (pixels) => page.mouse.wheel(0, pixels),
	async drag(from, to, down) {
		const [start, end] = [await pointAt(from, down), await pointAt(to, down)];
		await page.mouse.move(...start);
		await page.mouse.down();
		await page.mouse.move(...end, { steps: 2 });
		await page.mouse.up();
	},
	count: (selector) => page.locator(selector).count(),
	async colour(time, down) {
		const [x] = await pointAt(time, down);
		return page.locator("#timeline").evaluate((canvas, [across, y]) => {
			const copy = new OffscreenCanvas(1, 1).getContext("2d");
			copy.drawImage(canvas, Math.round(canvas.getBoundingClientRect().x - across), -y);
			return [...copy.getImageData(0, 0, 1, 1).data];
		}, [x, down]);
	},
};

async function state() {
	await page.evaluate(() => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done))));
	return page.locator("body").evaluate((body) => ({
		...Object.fromEntries([...body.querySelectorAll("[id]:not(script)")]
			.map((part) => [part.id, part.hidden ? null : part.innerText.replace(/\s+/g, " ")])),
		view: Object.values(body.querySelector("#status").dataset).map(Number),
	}));
}

for await (const line of createInterface({ input: process.stdin })) {
	const [name, ...parameters] = JSON.parse(line);
	const result = await commands[name](...parameters).catch((error) => void errors.push(error.message));
	console.log(JSON.stringify({ ...await state(), result, errors, requests }));
}
await browser.close();
