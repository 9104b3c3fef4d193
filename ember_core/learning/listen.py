"""What a hook does with the user's words: keep the plain rules, and ask the agent to save the implicit ones."""

from __future__ import annotations

from ember_core.learning import classifier, lasting
from ember_core.learning.typed import Typed
from ember_core.text.prompts import captured

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from ember_core.learning.instructions import Rule
    from ember_core.project.session import Session

REQUEST = (
    "Ember: if the user has just corrected you, or given a rule, preference or fact that later sessions will "
    "need, save it with memory_remember, worded to stand alone. If it concerns only this task, save nothing."
)
EARLIER_PROMPTS = 200
TOLD_BYTES = 600
# Reading rules takes regular expressions, which cost a hook more than all the rest. Every rule that they read
# has one of these phrases, and few other prompts do. A full stop starts a sentence.
_LASTING = (
    "now on|here on|going forward|moving forward|house style|as a rule|future|next time|remember|in mind"
    "|forget|the record|rule|convention|policy"
)
_SIGNS = (
    "always|never|ever|circumstances|standard|whenever|every time|each time|any time|anytime|must|prefer"
    "|preference|rather|this repo|this repository|this project|this codebase|this team|our repo"
    "|our repository|our project|our codebase|our team|. stop|. quit|please stop|you stop|. no|. nope|. nah"
    "|. ugh|wrong|not right|not correct|incorrect|. actually|. again|once again|told you|telling you"
    "|many times|you keep|. use|lets use|please use|also use|dont use|not use|we use|we only|can only"
    "|we decided|have decided|we agreed|have agreed|we explicitly|no longer|anymore|any more|thats why"
    "|on purpose|by design|deliberately|intentionally|intentional|should not|shouldnt|should only|s should"
    "|unless|without asking|without my|without being|before every|after every|before each|after each|in every"
    "|with every|on every|in each|in any|in all|on all|with all|only use|dont want|not want|dont add"
    "|not add|dont put|not put|dont write|not write|dont include|not include|dont mention|not mention"
    "|everywhere|wherever|whenever possible|where possible|rely on|dont support|not support|we follow|by default"
)
_WITH_CODE = (
    "you can|you should|you need|you have to|you just|not work|doesnt work|wont work|supposed to|meant to"
)
_WITH_NORM = "use|. we|. our|. its|. all|. every", "not|instead|should|need|needs|have to|has to"


def hear(session: Session, prompt: str) -> str:
    """Learn from what a person typed. Returns a line for the model if it may hold more, and else nothing."""
    typed = Typed(prompt)
    if not (own := typed.opening):
        return ""
    rules, kept = _keep_rules(session, prompt) if may_hold_rule(typed) else ([], [])
    is_asked = not is_all_kept(own, rules) and (
        lasting.sounds_lasting(prompt, typed) or _may_hold_more(session, prompt, own, rules)
    )
    session.note("told", text=captured(" ".join(own), TOLD_BYTES), asked=is_asked, memories=kept)
    return REQUEST if is_asked else ""


def may_hold_rule(typed: Typed) -> bool:
    statements = [each for each in typed.sure if not each.endswith("?") or " you " in each]
    text = classifier.spaced(statements).replace("s should ", " s should ")
    every = text + classifier.spaced(typed.doubtful)
    return bool(
        not text.isascii()
        or classifier.count_cues(_LASTING, every)
        or classifier.count_cues(_SIGNS, text)
        or (classifier.count_cues(_WITH_CODE, text) and any("`" in each for each in statements))
        or all(classifier.count_cues(cues, text) for cues in _WITH_NORM)
    )


def is_all_kept(own: Sequence[str], rules: Sequence[Rule]) -> bool:
    """Whether the prompt was nothing but standing rules, so that the agent could add nothing to them."""
    kept = {rule.quote for rule in rules if rule.is_standing}
    return bool(kept) and all(sentence in kept or sentence.count(" ") < 2 for sentence in own)


def _keep_rules(session: Session, prompt: str) -> tuple[list[Rule], list[str]]:
    """The plain rules in a prompt, and the ids of the memories that hold them."""
    import apsw

    from ember_core.errors import EmberError
    from ember_core.learning.instructions import rules_in
    from ember_core.text.times import now

    rules = [rule for rule in rules_in(prompt) if rule.is_plain]
    kept = []
    for rule in rules:
        from ember_core.learning.lesson import DroppedError, admit
        from ember_core.project.author import Author

        author = Author("hook", session.agent, session.id)
        try:
            kept.append(admit(session.project, author, rule.lesson(session.id, now())).memory.id)
        except DroppedError as error:
            session.project.remarks.append(str(error))
        except (EmberError, apsw.Error):
            continue  # it is unfit to store; or the store is busy, and the worker reads it in the transcript
    return rules, kept


def _may_hold_more(session: Session, prompt: str, own: Sequence[str], rules: Sequence[Rule]) -> bool:
    rows = session.project.db.execute(
        "SELECT session = ?, data ->> 'text' FROM events WHERE workspace = ? AND kind = 'told'"
        " ORDER BY at DESC LIMIT ?",
        (session.id, session.project.workspace.id, EARLIER_PROMPTS),
    ).fetchall()
    earlier = [str(text) for is_here, text in rows if not is_here]
    is_first = len(earlier) == len(rows)
    if classifier.is_outright(own, is_first=is_first):
        return True
    found = classifier.features(prompt, own, is_first=is_first, has_rule=bool(rules), earlier=earlier)
    return classifier.score(found) >= classifier.THRESHOLD + classifier.FIRST_MARGIN * is_first
