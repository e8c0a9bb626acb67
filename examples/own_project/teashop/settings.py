BOT_NAME = "teashop"
SPIDER_MODULES = ["teashop.spiders"]

# Brings `search`, `audit` and the rest, and a `crawl` that names a bad argument in one line.
COMMANDS_MODULE = "webcrawler.commands"

# These add to webcrawler's own components.
ITEM_PIPELINES = {"teashop.pipelines.ProductsOnly": 300}
DOWNLOADER_MIDDLEWARES = {"teashop.middlewares.InEnglish": 400}
