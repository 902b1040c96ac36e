"""Tells what an instruction governs, by the heading or the lead-in that it stands under."""

import re

from sdxs.checks.analysis.instructions.directives import Sentence
from sdxs.checks.analysis.instructions.tokens import tokenize

_HEADING = re.compile(r"^(?:#{1,6} (.{1,200})|\*\*(.{1,80})\*\*:?[ \t]*$|<(\w{1,40})>[ \t]*$)", re.MULTILINE)
_ITEM = re.compile(r"[ \t]{0,12}(?:[-*•+]|\d{1,2}[.)]) ")
_OF_REPLIES = "[OURS SPEAK STYLE] | ^[^OTHER ARTEFACT TITLE]* [FORM RULE] [^OTHER ARTEFACT TITLE]* $"
DOCUMENT = 1500  # characters from which a message is a manual, a procedure or a plan, about many things


def governs_replies(sentence: Sentence, text: str) -> bool:
    """False where the sentence does not name the reply, and stands under words about something else."""
    phrase = sentence.phrase
    if phrase.text.count("|") > 1:
        return False  # a table's row
    if phrase.find("REPLIES | ANSWERING"):
        return True
    lead = tokenize(phrase.passage.with_text(_lead_in(text, sentence.start)))
    if lead.find("[ARTEFACT TITLE]") and not (lead.find("[OURS SPEAK]") or phrase.find("[OURS]")):
        return False
    headings = list(_HEADING.finditer(text, max(sentence.start - 20_000, 0), sentence.start))
    if not headings or len(text) < DOCUMENT:
        return True
    heading = tokenize(phrase.passage.with_text(headings[-1][headings[-1].lastindex or 0].replace("_", " ")))
    of_replies = heading.find(_OF_REPLIES) and not heading.find("ARTEFACT")
    return bool(of_replies or phrase.find("^[MUST ALWAYS ONLY]* ANSWER IN"))


def _lead_in(text: str, at: int) -> str:
    """The line that opens the list in which a place stands."""
    *above, own = text[max(at - 4000, 0) : at].split("\n")
    line = next((line for line in reversed(above) if line.strip() and not _ITEM.match(line)), "")
    opens = _ITEM.match(own) and (line.rstrip("* ").endswith(":") or line[:1] == "#")
    return line[-200:].rpartition(". ")[2] if opens else ""
