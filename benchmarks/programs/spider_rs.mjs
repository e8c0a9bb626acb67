// spider-rs keeps to the start host by default, and sets its own concurrency.
import spider from "@spider-rs/spider-rs";

await new spider.Website(process.argv[2]).crawl();
