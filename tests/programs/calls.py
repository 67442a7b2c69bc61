"""Spends its time in known lines, under a generator, a call from C, a coroutine, a thread and a fork."""

import asyncio
import os
import threading
import time


def burn():
    end = time.thread_time() + 0.15
    while time.thread_time() < end:
        for _ in range(9000): pass  # noqa: E701 hot


def generate():
    yield burn()  # generator


class Größe:
    def __lt__(self, other):
        return burn()  # callback


async def serve():
    burn()  # coroutine


def in_thread():
    burn()  # thread


next(generate())
sorted([Größe(), Größe()])
asyncio.run(serve())
thread = threading.Thread(target=in_thread)
thread.start()
thread.join()
os.wait() if os.fork() else burn()  # fork
