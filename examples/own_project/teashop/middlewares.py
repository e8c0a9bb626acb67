from scrapy import Request


class InEnglish:
    def process_request(self, request: Request) -> None:
        request.headers["Accept-Language"] = "en-GB"
