// Node's `crawler` fetches and parses. Following links is left to its user.
import Crawler from "crawler";

const [start, atOnce] = process.argv.slice(2);
const { origin } = new URL(start);
const seen = new Set([start]);

function follow(href, base) {
  const link = URL.parse(href, base);
  if (link?.origin !== origin) return;
  link.hash = "";
  if (seen.has(link.href)) return;
  seen.add(link.href);
  crawler.add(link.href);
}

const crawler = new Crawler({
  maxConnections: Number(atOnce),
  retries: 0,
  silence: true,
  callback(error, response, done) {
    for (const anchor of response?.$?.("a[href]") ?? []) follow(anchor.attribs.href, response.url);
    done();
  },
});
crawler.add(start);
