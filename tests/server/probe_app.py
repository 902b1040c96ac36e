"""A bare Streamlit app that reports on each reliance in `sdxs.server.internals`."""

import gc
import socket
from contextlib import asynccontextmanager, suppress

import streamlit as st
from starlette.responses import JSONResponse
from starlette.routing import Route

from sdxs.server import internals


async def report(request):
    undelayed = []
    for one in (one for one in gc.get_objects() if type(one) is socket.socket):
        with suppress(OSError):
            if one.getpeername() == tuple(request.client):
                undelayed.append(bool(one.getsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY)))
    peer = internals.peer_host(request.client)
    return JSONResponse({"undelayed": undelayed, "peer": peer, "address": internals.listening_on()})


@asynccontextmanager
async def lifespan(_):
    internals.send_at_once()
    with internals.on_stop_signal(lambda: print("signal heard", flush=True)):
        yield
    print("shut down", flush=True)


app = st.App(lambda: None, routes=[Route("/api/health", report)], lifespan=lifespan)
