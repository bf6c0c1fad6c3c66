"""Serve the classifier in this folder over HTTP.

  pip install -r requirements.txt
  python serve.py --port 8000
  curl localhost:8000/predict -d '{"texts": ["a text", "another"]}'

POST /predict gives {"predictions": [{"predicted_label": ..., "confidence": ...}, ...]}.
A text is a string, or an object with a field for each text column of training.
The request may also hold "top", "abstain" and "min_confidence", as `shorttune predict` has them.
GET /health gives the labels, the text columns and the limits. A refusal gives {"error": ...}.
"""

import argparse
import asyncio
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import uvicorn
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse
from starlette.routing import Route

from .payloads import MAX_BYTES, MAX_CHARACTERS, MAX_TEXTS, TooLargeError, parse_request, predictions
from .student import RefusalError, Student

MAX_REQUESTS = 128  # under way at once, which bounds the memory that their bodies take
BODY_SECONDS = 20
THREADS = 4  # so that a short request need not wait for a long one


class Service:
    """The endpoints. Labelling runs in threads, so that /health and refusals are answered at once."""

    def __init__(self, student: Student) -> None:
        self._student = student
        self._threads = ThreadPoolExecutor(THREADS)
        self._places = asyncio.Semaphore(MAX_REQUESTS)

    async def health(self, request: Request) -> JSONResponse:
        """GET /health"""
        config = self._student.config
        limits = {"bytes": MAX_BYTES, "texts": MAX_TEXTS, "characters": MAX_CHARACTERS, "requests": MAX_REQUESTS}
        return JSONResponse(
            {"status": "ok", "labels": config.classes, "text_columns": config.text_columns, "limits": limits}
        )

    async def predict(self, request: Request) -> JSONResponse:
        """POST /predict"""
        if self._places.locked():
            raise HTTPException(503, f"{MAX_REQUESTS} requests are under way. Try again.", {"Retry-After": "1"})
        async with self._places:
            texts, options = parse_request(await read_body(request), self._student.config.text_columns)
            self._student.check(**options)
            columns = await asyncio.wrap_future(self._threads.submit(self._student.answer, texts, **options))
        return JSONResponse(predictions(columns))


async def read_body(request: Request) -> bytes:
    """A chunked request does not say its size, so the bytes are also counted as they come."""
    too_large = f"The request has over {MAX_BYTES:,} bytes. Send fewer texts at a time."
    if int(request.headers.get("content-length", 0)) > MAX_BYTES:
        raise TooLargeError(too_large)
    body = bytearray()
    try:
        async with asyncio.timeout(BODY_SECONDS):
            async for chunk in request.stream():
                body += chunk
                if len(body) > MAX_BYTES:
                    raise TooLargeError(too_large)
    except (TimeoutError, ClientDisconnect) as error:
        raise HTTPException(408, f"The request did not arrive whole in {BODY_SECONDS} s. Send it again.") from error
    return bytes(body)


async def refuse(request: Request, error: Exception) -> JSONResponse:
    """Every refusal is JSON."""
    if not isinstance(error, HTTPException):
        return JSONResponse({"error": str(error)}, 413 if isinstance(error, TooLargeError) else 400)
    remedy = ". Use POST /predict or GET /health." if error.status_code in (404, 405) else ""
    return JSONResponse({"error": error.detail + remedy}, error.status_code, error.headers)


def create_app(student: Student) -> Starlette:
    """An ASGI application, which can also be mounted in another."""
    service = Service(student)
    routes = [Route("/predict", service.predict, methods=["POST"]), Route("/health", service.health)]
    return Starlette(routes=routes, exception_handlers={RefusalError: refuse, HTTPException: refuse})


def main() -> None:
    """Load the folder, then listen."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--port", type=int, default=8000, help="(8000)")
    parser.add_argument("--host", default="127.0.0.1", help="0.0.0.0 lets in other machines, with no password")
    given = parser.parse_args()
    if not 0 <= given.port <= 65535:
        parser.error(f"--port cannot be {given.port}: it should lie between 0 and 65535.")
    if not given.host:  # as from a variable that is not set; it would mean every address
        parser.error("--host is empty. Name an address, or leave it out.")
    try:
        student = Student.load(Path(__file__).resolve().parent)
    except RefusalError as error:
        sys.exit(str(error))
    # Hosting platforms set WEB_CONCURRENCY, and uvicorn would then refuse an application that is loaded already.
    uvicorn.run(create_app(student), host=given.host, port=given.port, workers=1, access_log=False)


if __name__ == "__main__":
    main()
