"""Runs a function that was written for Fission's FastAPI environment. It listens only once the code has loaded."""

import inspect
import logging
import sys

import uvicorn
from fastapi import FastAPI, Request

from runner_common import HOST, METHODS, PORT, load_handler

logging.basicConfig(stream=sys.stdout, level=logging.INFO, format="%(message)s")
app = FastAPI()
# Functions log through `request.app.logger`.
app.logger = logging.getLogger()
handler = load_handler()


# The environment keeps this path for itself, so a function never sees it.
# The real server answers it, and /openapi.json, with other bodies.
app.add_api_route("/healthz", lambda: "")


@app.api_route("/{path_name:path}", methods=METHODS)
@app.api_route("/", methods=METHODS)
async def call(request: Request):
    result = handler(request)
    return await result if inspect.isawaitable(result) else result


uvicorn.run(app, host=HOST, port=PORT, log_level="warning")
