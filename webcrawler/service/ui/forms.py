"""What the interface's forms send."""

from typing import Annotated

from fastapi import Depends, Request
from starlette.datastructures import UploadFile

from webcrawler.service.plans import Upload
from webcrawler.service.refusals import BadRequest
from webcrawler.web.text import decode_plain

_MOST_MIB = 64


class FormData(dict[str, str]):
    """The fields that were filled in. The values of several with one name are joined by commas."""

    def __init__(self) -> None:
        super().__init__()
        self.uploads: dict[str, Upload] = {}


async def _read(request: Request) -> FormData:
    if int(request.headers.get("content-length", 0)) > _MOST_MIB << 20:
        raise BadRequest(f"The form and its files are over {_MOST_MIB} MiB. Use the command line for those.")
    form = FormData()
    async with request.form(max_part_size=_MOST_MIB << 20) as sent:
        for name, value in sent.multi_items():
            if isinstance(value, UploadFile):
                suffix = ".csv" if (value.filename or "").lower().endswith(".csv") else ".txt"
                if value.filename:
                    form.uploads[name] = Upload(decode_plain(await value.read(), "text/plain"), suffix)
            elif value.strip():
                form[name] = f"{form[name]},{value}" if name in form else value
    return form


Form = Annotated[FormData, Depends(_read)]
