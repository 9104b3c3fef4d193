"""The keyword index. A turn such as "yes, do that" says little, so it borrows its neighbours' words."""

import json
import time

import apsw

from ember_core.search.corpus import Corpus

TURNS = Corpus(
    "turns",
    embedded="iif(role = 'command', substr(text, 1, 160), substr(text, 1, 1200))",
    weights={"text": 1.0, "before": 0.5, "after": 0.3, "nearby": 0.2, "label": 1.0},
)
OWN_WORDS = Corpus(
    TURNS.table, embedded=TURNS.embedded, weights={**TURNS.weights, "before": 0, "after": 0, "nearby": 0}
)
REACH = 2  # turns on each side
BORROWED = 400  # characters of each neighbour
_MONTHS = "January February March April May June July August September October November December"


def index_turns(db: apsw.Connection, session: int, first: int, last: int) -> None:
    """Index a range of a session's turns afresh, and the turns that borrow from them."""
    rows = list(
        db.execute(
            "SELECT turn, key, at, text FROM turns WHERE session = ? AND turn BETWEEN ? AND ?",
            (session, first - 2 * REACH, last + 2 * REACH),
        )
    )
    title, tags = db.execute("SELECT title, tags FROM sessions WHERE key = ?", (session,)).get
    label = " ".join([title or "", *json.loads(tags)])
    lent = {turn: text[:BORROWED] for turn, _, _, text in rows}
    for turn, key, at, text in rows:
        if first - REACH <= turn <= last + REACH:
            before, after, *nearby = (lent.get(turn + step, "") for step in (-1, 1, -2, 2))
            TURNS.index(db, key, text, before, after, " ".join(nearby), f"{label} {_date_words(at)}")


def _date_words(at: float) -> str:
    date = time.gmtime(at)
    return f"{date.tm_mday} {_MONTHS.split()[date.tm_mon - 1]} {date.tm_year}"
