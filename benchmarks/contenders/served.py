"""A peer behind FastAPI and Uvicorn, with the same request, reply and threading as ours.

It has none of our limits, host check or metrics to pay for. Run: python -m ... NAME MODEL PORT
"""

import asyncio
import sys
from pathlib import Path

import uvicorn
from fastapi import FastAPI, Request, Response
from pydantic_core import from_json, to_json

from benchmarks.contenders import create

SMALL_BODY = 20_000


def main(name: str, path: str, port: str) -> None:
    peer, app = create(name), FastAPI()
    peer.load(Path(path))

    def respond(body: bytes) -> bytes:
        answers = []
        for shares in peer.probabilities(peer.prepare(from_json(body)["texts"])):
            label = max(shares, key=shares.__getitem__)
            answers.append({"label": label, "confidence": shares[label], "probabilities": shares})
        return to_json({"predictions": answers})

    @app.post("/predict")
    async def predict(request: Request) -> Response:
        body = await request.body()
        content = (
            respond(body) if len(body) <= SMALL_BODY else await asyncio.to_thread(respond, body)
        )
        return Response(content, media_type="application/json")

    uvicorn.run(app, host="127.0.0.1", port=int(port), access_log=False, log_level="warning")


if __name__ == "__main__":
    main(*sys.argv[1:])
