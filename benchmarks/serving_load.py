"""One light load generator for both servers: raw sockets on one event loop, bytes made ahead."""

import asyncio
import json
import os
import re
import time
from base64 import b64encode
from collections.abc import Sequence

HOST = "127.0.0.1"


class Client:
    """One participant, who sends an answer and waits for its confirmation, without thinking."""

    def __init__(self, port: int, path: str, answers: Sequence[dict[str, object]]) -> None:
        self.port, self.path = port, path
        self.messages = [self.wrapped(json.dumps(answer).encode()) for answer in answers]

    async def connect(self) -> None:
        self.reader, self.writer = await asyncio.open_connection(HOST, self.port)

    async def run(self) -> list[float]:
        waits = []
        for message in self.messages:
            start = time.perf_counter()
            self.writer.write(message)
            reply = await self.reply()
            waits.append(time.perf_counter() - start)
            assert b'"stored"' in reply, reply
        self.writer.close()
        return waits

    def wrapped(self, body: bytes) -> bytes:
        head = (
            f"POST {self.path} HTTP/1.1\r\nHost: {HOST}\r\nContent-Type: application/json\r\n"
            f"Content-Length: {len(body)}\r\n\r\n"
        )
        return head.encode() + body

    async def reply(self) -> bytes:
        head = await self.reader.readuntil(b"\r\n\r\n")
        length = re.search(rb"(?i)content-length: (\d+)", head)
        assert length, head
        return await self.reader.readexactly(int(length[1]))


class WebSocketClient(Client):
    """oTree's live pages speak WebSocket (RFC 6455). Every message here fits a short frame."""

    async def connect(self) -> None:
        await super().connect()
        self.writer.write(
            f"GET {self.path} HTTP/1.1\r\nHost: {HOST}\r\nUpgrade: websocket\r\n"
            f"Connection: Upgrade\r\nSec-WebSocket-Key: {b64encode(os.urandom(16)).decode()}\r\n"
            "Sec-WebSocket-Version: 13\r\n\r\n".encode()
        )
        assert b" 101 " in await self.reader.readuntil(b"\r\n\r\n")

    def wrapped(self, body: bytes, kind: int = 0x81) -> bytes:
        assert len(body) < 126
        return bytes([kind, 0x80 | len(body), 0, 0, 0, 0]) + body  # a mask of zeros

    async def reply(self) -> bytes:
        while True:
            kind, length = await self.reader.readexactly(2)
            body = await self.reader.readexactly(length)
            if kind != 0x89:
                return body
            self.writer.write(self.wrapped(body, 0x8A))  # a pong for a ping


def drive(clients: Sequence[Client]) -> tuple[float, list[float]]:
    """Start everyone at once. Return the seconds until the last is done, and every wait."""

    async def together() -> tuple[float, list[float]]:
        for client in clients:
            await client.connect()
        start = time.perf_counter()
        waits = await asyncio.gather(*(client.run() for client in clients))
        return time.perf_counter() - start, [wait for each in waits for wait in each]

    return asyncio.run(together())
