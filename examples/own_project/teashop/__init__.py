"""A Scrapy project of your own, built on webcrawler. In this folder: scrapy crawl shop -a root_url=URL"""
