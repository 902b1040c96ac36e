"""The source check: do the links and DOIs that an answer cites lead anywhere?"""

import asyncio
import ipaddress
import socket
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Literal
from urllib.parse import quote

import httpx2

from sdxs.checks.analysis.citations import Citation
from sdxs.checks.analysis.text import clip
from sdxs.checks.tiers.base import Opinion, unbacked
from sdxs.protocol.messages import Message
from sdxs.protocol.results import Assessment, Finding
from sdxs.protocol.terms import Level, Trigger

DOI_RESOLVER = "https://doi.org/"
TIMEOUT = 8.0  # seconds for one source, redirects included
_MOST = 10  # sources of one answer
_REDIRECTS = 5
_NAT64 = ipaddress.ip_network("64:ff9b::/96")

Outcome = tuple[Literal["exists", "missing", "unreached"], str]  # and how that showed


def is_public(address: str) -> bool:
    ip = ipaddress.ip_address(address)
    if isinstance(ip, ipaddress.IPv6Address):  # it may only wrap an IPv4 address
        wrapped = ipaddress.IPv4Address(int(ip) & 0xFFFFFFFF) if ip in _NAT64 else None
        ip = wrapped or ip.ipv4_mapped or ip.sixtofour or ip
    return ip.is_global and not ip.is_multicast and not ip.is_reserved


class SourceCheck:
    def __init__(self, allow_private: bool) -> None:
        self._allow_private = allow_private

    def review(self, messages: Sequence[Message], assessment: Assessment) -> Opinion:
        citations = unbacked(messages[-1].text, assessment)
        with ThreadPoolExecutor(1) as pool:  # the caller's thread may have an event loop of its own
            outcomes = pool.submit(asyncio.run, self._visit_all(citations[:_MOST])).result()
        opinion, unreached = Opinion(), []
        for citation, (outcome, how) in zip(citations, outcomes, strict=False):
            if outcome == "missing":
                finding = Finding(
                    trigger=Trigger.FABRICATED_SOURCES,
                    level=Level.FAIL,
                    quote=citation.text,
                    span=citation.span,
                    wanted=f"this {citation.kind} does not exist: {how}",
                )
                opinion.findings.append(finding)
            elif outcome == "unreached":
                unreached.append(f"could not reach {clip(citation.text, 80)} ({how})")
        if len(citations) > _MOST:
            unreached.append(f"only the first {_MOST} of {len(citations)} sources were tried")
        opinion.error = "; ".join(unreached) or None
        return opinion

    async def _visit_all(self, citations: list[Citation]) -> list[Outcome]:
        # No proxy, as it would hide where a name leads; no kept connections, as hosts may share an address.
        limits = httpx2.Limits(max_keepalive_connections=0)
        async with httpx2.AsyncClient(trust_env=False, timeout=None, limits=limits) as client:
            return await asyncio.gather(*(self._visit(client, citation) for citation in citations))

    async def _visit(self, client: httpx2.AsyncClient, citation: Citation) -> Outcome:
        is_doi = citation.kind == "DOI"
        try:
            async with asyncio.timeout(TIMEOUT):
                url = httpx2.URL(DOI_RESOLVER + quote(citation.text) if is_doi else citation.text)
                for _ in range(_REDIRECTS + 1):
                    status, location = await self._get(client, url)
                    if status in (404, 410):
                        return "missing", f"{url.host} answered {status}"
                    if status < 300 or (is_doi and status < 400):  # only a registered DOI is sent on
                        return "exists", ""
                    if status >= 400 or not location:
                        return "unreached", f"it answered {status}"
                    url = url.join(location)
            return "unreached", "too many redirects"
        except TimeoutError:
            return "unreached", "it took too long"
        except _Refused as refusal:
            return "unreached", str(refusal)
        except socket.gaierror:  # also what a machine with no network says, so it proves nothing
            return "unreached", "its name did not resolve"
        except (httpx2.HTTPError, httpx2.InvalidURL, OSError, ValueError, OverflowError):
            return "unreached", "no connection"

    async def _get(self, client: httpx2.AsyncClient, url: httpx2.URL) -> tuple[int, str]:
        """The status and the redirect. It connects to the address that was checked, and reads no body."""
        if url.scheme not in ("http", "https") or not url.host:
            raise _Refused("it leads to no web address")
        host = url.raw_host.decode()
        entries = await asyncio.get_running_loop().getaddrinfo(host, None, type=socket.SOCK_STREAM)
        found = sorted((str(entry[4][0]) for entry in entries), key=lambda address: ":" in address)
        if not (self._allow_private or all(map(is_public, found))):
            raise _Refused("a private address; allow_private_sources is off")
        request = httpx2.Request(
            "GET",
            url.copy_with(host=found[0], userinfo=b""),
            headers={"Host": url.netloc.decode(), "User-Agent": "sdxs-source-check"},
            extensions={"sni_hostname": host},
        )
        response = await client.send(request, stream=True)
        await response.aclose()
        return response.status_code, response.headers.get("location", "")


class _Refused(Exception):
    """An address that is not to be visited."""
