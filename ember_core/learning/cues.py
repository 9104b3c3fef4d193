"""How people word a rule in English. In each pattern, the first group is the rule itself."""

import re

from ember_core.text.shell import PROJECT_TOOLS
from ember_core.text.statements import RIVALS


def _pattern(source: str) -> re.Pattern[str]:
    return re.compile(source, re.IGNORECASE)


def _patterns(*sources: str) -> tuple[re.Pattern[str], ...]:
    return tuple(map(_pattern, sources))


def _any_of(words: str) -> str:
    return f"(?:{'|'.join(words.split())})"


# What a program does: "always show the spinner" describes a feature.
_OF_A_PROGRAM = _any_of("return show display render hide retry redirect send emit load allow let")
_NO_ORDER = _any_of(
    # What follows "always" or "never" in a report.
    "appear fail crash happen wrote ran built sent broke told found"
    " got get seen see saw been be had have heard knew know thought think did made went gave took said was"
    " good great nice happy glad fun full up worth best better can could may might will would should already"
    " mind worry bother care forget understand need want like again true false null empty zero wrong slow"
    " the a an on in at of to with when if for it this that there here i we you and or so not no only always"
)
_VERB = (  # any word that could be an imperative: uninflected, and not the subject of what follows
    rf"(?!(?:{_NO_ORDER}|{_OF_A_PROGRAM})\b)(?:[a-z-]*ss|bring|embed|seed|focus|[a-z-]{{2,20}}(?<!s)(?<!ed)(?<!ing))"
    r"(?![\w'’-]| (?:is|are|was|has|will|would|may|might|could)\b)"
)
_NOT = r"(?:don['’]?t|do not)"
_EVER = rf"(?:always|only ever|under no circumstances(?: should (?:you|we))?|never(?:,? ever)?|{_NOT} ever)"
_HERE = r"(?:this|our) (?:repo|repository|project|codebase|team)"
_AT_ALL_TIMES = (
    r"(?:from now on|from here on(?: out)?|(?:going|moving) forward(?! with)|as a (?:general )?rule)"
)
_LATER = rf"(?:{_AT_ALL_TIMES}|in (?:the )?future|next time)"
_WHEN = (
    rf"(?:(?:in|for|on) {_HERE},? |(?:when(?:ever)?|before|after|in|for|if) (?!(?:the|a) user)[^,]{{3,80}}, )"
)
_WHEN_UNMARKED = r"(?:when|before|after|for|in) [^,]{3,60} (?=always |never )"  # typed without its comma
_OUGHT = (
    # "You always push to main" is a complaint.
    r"(?:(?:you(?! always| never)|we) (?:should |must |need to |have to )?"
    r"|(?:make|be) sure (?:to|you) |I(?: want|['’]d like| would like| need) you to |please )"
)
_ORDER = rf"{_OUGHT}?(?:(?:{_EVER}|only|{_NOT}) )?{_VERB}"
_LEAVE = r"(?:you (?:can|may)|it(?:['’]s| is) (?:fine|ok|okay) to|feel free to)"
_CONTRAST = r"(?:,? (?:and )?not|,? instead of|,? rather than) "
_OCCASION = r"\b(?:before|after|when|whenever|every time|each time)\b"
_WORK = _any_of(
    "commit message test pr request branch function method class endpoint migration import comment docstring"
    " title file name component module type dependency change script error log doc release quer(?:y|ie) code"
)
_EVENT = (
    rf"(?:{_any_of('commit message pr release change push reply response answer')}|(?:new|pull) {_WORK})e?s?"
)
_TOOL = _any_of(
    " ".join(sorted({*PROJECT_TOOLS, *" ".join(RIVALS).split()} - {"just", "make", "go", "task"}))
)
_SYMPTOM = _any_of("error warning output change issue problem failure result sign trace difference luck")
_HABIT = _any_of(
    "adding using writing putting creating leaving including asking saying apologi[sz]ing summari[sz]ing"
    " mocking committing pushing guessing suggesting"
)

OPENING = _pattern(
    r"(?:@\S+/ )?(?:(?:ok(?:ay)?|and|also|but|so|oh|btw|by the way|fyi|hey|please|pls|thanks|great|good|cool|important"
    r"|one (?:more|last|other) thing|(?:quick )?heads[ -]up|in general|just so you know|note(?: that)?|just"
    r"|it['’]s important (?:to|that)|always(?=,))\b[\s,:!-]*)*"
)
OBJECTION = _pattern(
    r"(?:(?:no+(?: no+)*|nope|nah|wrong|ugh|(?:[\w'’]+ ){1,4}?(?:wrong|not right|not correct|incorrect))"
    r"\s*[,.!:;—–-]+\s*"
    r"|no (?=use |we |don)|actually,? )+"
)
REPROACH = _pattern(  # the user has had to say it before, so what follows is a rule
    r"how many times [^:,?]{0,50}[:,?]+\s*|(?:once )?again[,:] "
    r"|you (?:keep (?:using|adding|forgetting)|always forget) [^,:]*[,:]?\s*"
    r"|(?:as |like )?I(?:['’]ve| have)? (?:already )?(?:told|keep telling) you(?: before| already)?[,:]? (?:to )?"
)
POLITE_ASKING = _pattern(
    rf"(?:can|could|would|will) you (?:please )?((?:{_EVER} (?!\w+ (?:it|this)\b)|stop ).+)\?+$"
)
NEXT_CLAUSE = _pattern(
    rf"(?:[,;] (?:and|also)|,? but|;| [—–-]+) (?=(?:also |please )?(?:{_EVER}|{_AT_ALL_TIMES})\b)"
)

# Neither half leans on the other, by a pronoun or by an occasion that holds for both.
TWO_RULES = _pattern(
    rf"({_EVER} .+?),? and (?!.*(?:{_OCCASION}|\b(?:it|its|them|if|unless|there|one)\b))({_EVER} {_VERB} .+)"
)

MEANT_TO_LAST = _patterns(
    # From now on, ask first. Next time, ask first. Ask first in future.
    rf"{_AT_ALL_TIMES}[,:]? (?:please )?({_WHEN}?(?:(?:you )?{_ORDER}|no |I |let['’]s "
    rf"|(?!the (?!{_WORK}))(?:.* )?(?:must|should)\b).*)",
    rf"{_LATER}[,:]? (?:please )?({_WHEN}?(?!we |you (?:can|might|may)){_ORDER}.*)",
    rf"(?!.*\b(?:why|how)\b)({_ORDER}.*?),? {_LATER}[.!]*$",
    # You may push to main from now on.
    rf"({_LEAVE} {_VERB}.*?),? {_AT_ALL_TIMES}[.!]*$",
    rf"{_AT_ALL_TIMES}[,:]? ({_LEAVE} {_VERB}.*)",
    # Remember that staging is shared.
    rf"(?:remember|keep in mind|{_NOT} forget|for (?:future reference|the record))(?:[:,]| that| this:|(?<=mind)) "
    r"(?!that |I\b|you['’]re|you are)"
    rf"((?:we |{_EVER} |{_NOT} |use |.+ (?:is|are|has|have|must|[a-z]+s) .|[a-z]+s ).+)",
    r"(?:(?:new|house|general|team|project|standing|ground) )?(?:rule|convention|policy|(?<=house )style)"
    rf"(?: (?:here|for {_HERE}))?: (?!\S+ is )(.+)",
    r"(?:请?记住|以后|今后|从现在起|从现在开始)[，：,:]?\s*(.{4,})",
)
STANDING = _patterns(
    # Always ask. Whenever you release, tag it. Remember to tag after releasing.
    rf"((?:{_WHEN}|{_WHEN_UNMARKED}(?<!it )(?<!I )(?<!they ))?{_OUGHT}?{_EVER} {_VERB}.*)",
    # Always show me the diff. Never send emails from tests. Always be brief.
    rf"((?:please )?{_EVER} {_OF_A_PROGRAM} (?:me\b|.* (?:from|in) (?:an? |any )?(?:public |unit )?"
    r"(?:test|function|method|commit|migration)s?\b).*)",
    rf"((?:please )?{_EVER} be (?:brief|concise|terse|direct|explicit)\b.*)",
    rf"((?:whenever|every time|each time|any ?time) you {_VERB}(?!.*\b(?:I|is|are|it [a-z]+s)\b).+)",
    rf"(?:remember|{_NOT} forget) to ({_VERB}.+ {_OCCASION} (?:you |every |each |any |\w+ing).*)",
    # Every migration needs a down step. Tests must run offline.
    rf"((?:all|every) (?:\w+ ){{0,2}}{_WORK}e?s? (?:\w+ ){{0,3}}(?:must|should|needs?|ha(?:s|ve) to)"
    r" (?!pass|to be (?:updat|renam|mov|fix|chang|rewrit|convert|migrat|remov|delet)).+)",
    rf"((?!the |a |my )(?:\w+ )?{_WORK}e?s (?:must|should always|should never) (?!pass).+)",
    # In this repo we use pnpm. We use pnpm, not npm. Our convention is snake_case.
    rf"((?:in|for|on) {_HERE},? (?:we (?!have (?!to )|want |need (?!to ))"
    rf"|use |prefer |only |{_NOT} |(?:\w+ )?{_WORK}e?s (?!are (?:fail|brok))).+)",
    rf"((?:we (?:{_NOT} |only )?{_VERB}|use(?! the )|avoid|{_NOT} use) .*\b{_HERE}\b.*)",
    rf"(we (?:(?:{_NOT}|no longer) (?:use|support) .+|{_VERB} .+{_CONTRAST}.+))",
    r"((?:our|the team['’]s) (?:\w+ )?(?:convention|policy|rule|standard) (?:is|for|here) .+)",
    rf"({_HERE} (?:uses|follows|requires) (?!the ).+|we follow (?!up).+)",
    rf"(no (?!{_SYMPTOM}|tests\b)[^,]{{3,50}} in {_HERE}\b.*)",
    rf"(by default,? (?:please )?(?:use|prefer|{_NOT} {_VERB}) .+)",
    # I prefer small commits. I'd rather you asked before installing. Stop adding comments.
    r"(I (?:always |generally |usually |much )?prefer (?!the |your |option |\[)(?!.*\bhere\b)\S+ .+)",
    r"((?:prefer|my preference is) (?!the ).+ (?:over|to) .+)",
    rf"(I(?:['’]d| would) (?:rather|prefer(?: that| if)?) you .*{_OCCASION}.+)",
    rf"(I (?:never want|always want) (?!the |to (?!see )).+|(?:(?:I )?{_NOT}|we) .+, (?:ever|always)\W*$)",
    r"(use .+, never .+)",
    rf"({_VERB} .+, always|{_NOT} {_VERB} .+ any ?more)\W*$",
    # Don't commit unless I ask. Avoid adding dependencies. No emojis in commits. Lint before every commit.
    rf"((?:{_NOT} {_VERB}|avoid \w+ing)\b.* (?:unless (?:I|you are|asked|told)|without (?:asking|my|being)).*)",
    rf"(?!.* but )((?:{_NOT} (?:add|put|use|write|include|mention)|no(?! (?:\w+ )?{_SYMPTOM}s?\b))"
    rf" [^,]{{3,50}} (?:in|to) (?:\w+ )?{_WORK}e?s(?<!tests)\b.*)",
    rf"({_OUGHT}?{_VERB} (?:.+ )?(?:before|after) (?:every|each|any|all) {_WORK}e?s?\b.*)",
    # "In every commit" is every time. "In every file" is mostly everywhere, once.
    rf"({_OUGHT}?{_VERB} (?:.+ )?(?:with|in|on) (?:every|each|any|all) {_EVENT}\b.*)",
    rf"({_OUGHT}?use (?!the ).+ (?:in|on) (?:every|each|any|all) {_WORK}e?s?\b.*)",
    rf"((?:only use|I {_NOT} (?:ever )?want {_WORK}e?s) .+)",
    r"((?:all (?!users)(?:[\w-]+ ){0,2}\w+s must"
    r"|(?!users)[a-z]+(?<!thi)(?<!s)s (?:should|must) (?:always|never)) (?!pass).+)",
    rf"((?:stop|quit) {_HABIT} (?!the |and )(?!.* and \w+ the ).+)",
)
_CODE = r"`[^`]+`"
_NAME = rf"(?:{_CODE}|(?!(?:a|an|the|it|that|this) |\d)[^\s,]+(?: [^\s,]+)?)"  # of a tool or a style
_CLAUSE = r"(?:.{3,120}[,:] (?:and |but |so )?|.{3,120} that |(?:for|in|while) .{3,40} )?"
HOW_IT_IS_DONE = _patterns(
    # Use pnpm, not npm. Don't use moment, use date-fns.
    rf"(?:let['’]?s )?({_WHEN}?use {_NAME}(?: here)?{_CONTRAST}(?!.* here\b){_NAME}(?: (?:for|in) .+)?)\W*$",
    rf"({_NOT} use (?:the )?{_NAME}(?: (?:for|in|directly)\b[^,;]*)?(?:[,;]| [—–-]) (?:.*\b(?:use|must) .+))",
    # Our main branch is trunk, not main. It's `just test`, not `make test`.
    rf"((?:our [\w ]{{3,30}} (?:is|are) {_NAME}|it['’]s {_CODE}), not {_NAME})\W*$",
    # You need to run `make env` to get the keys. `npm test` does not work, but `npm run check` does.
    rf"(?!.*\(\)`)(you (?:\w+ )?(?:can|should|must|need to|have to) (?:\w+ ){{0,4}}(?:run|use|with) {_CODE},?"
    r" (?:to|which|that|for|before|after|when|instead)\b.*)",
    rf"({_CODE} (?:does not|doesn['’]?t|won['’]?t) work\W+(?:here\W+)?(?:but|use|run) {_CODE}.*)",
    # We only ship on Mondays. We have decided to drop Python 3.9. That's why we pin it.
    rf"({_CLAUSE}we (?:(?:can )?only {_VERB}|(?:have )?(?:decided|agreed) (?:to|that|on)|explicitly"
    r"|can(?:no|['’])?t rely on"
    rf"|use \S+ (?:\S+ )?(?:to|for)|{_NOT} \w+ \S+ any ?more)\b.*)",
    r"(.{10,} that['’]?s why we .+)",
    # The lock file is ignored on purpose. `make release` is supposed to tag.
    r"((?!I |you |was |is ).{8,} (?:on purpose|by design|deliberately|intentionally|is intentional)\b.*)",
    rf"((?:the )?{_CODE} (?:\w+ )?is (?:supposed|meant) to .+)",
    # Commit messages should not name a ticket. To use the API you must have a token.
    rf"((?:the )?(?:(?:\w+ ){{0,3}}{_WORK}e?s|commit message|pr (?:title|description))"
    r" (?:should|must)(?: not|n['’]?t| never| only| always) (?!pass|fail).+)",
    # We should use named arguments wherever we can. Note down that we must always tag.
    r"(?:.* [—–-] |.{3,60} that )?((?:we should|you should|(?:let['’]s )?make sure (?:we|you)\S*|prefer) "
    r"(?:(?:be|are) )?(?:use|using|prefer) .+ (?:everywhere|wherever|whenever possible|where possible)\b.*)",
    rf"(?:.{{3,80}} that )(we (?:should|must) (?:always|never) {_VERB}.+)",
    rf"((?!the |a |my |these |those )(?:\w+ )?{_WORK}e?s should (?!pass|fail|work|now|be ).+)",
    rf"(you must (?:not|never|always) {_VERB}.+)",
    r"(?:.{3,60} that )?(to \w+ [^,]{3,60},? you (?:must|have to|need) .+)",
)
AFTER_REPROACH = _patterns(  # but "I told you to drop the table" and "again, run it" are about one deed
    rf"((?:not to |no |{_OUGHT}?(?:(?:{_EVER}|only|{_NOT}) {_VERB}|use |prefer |stop \w+ing )).+)",
    rf"({_ORDER}(?: (?!the )(?:\w+ )?{_WORK}e?s\b|.* {_OCCASION}).*)",
)
AFTER_OBJECTION = _patterns(
    # No, use uv. No, use structlog for logging. But "no, use red" is about the work in hand.
    rf"(?={_NOT} |.*(?:`|\b{_TOOL}\b| for |{_CONTRAST}))((?:{_NOT} )?(?:use|prefer|stick (?:to|with))"
    r" (?!\d|the |an? )(?!.* (?:for|in|on|from) the |.* here\W*$).+)",
    rf"(we (?:{_NOT} |only )?{_VERB} .+)",
    rf"({_NOT} {_VERB}.+[,;] (?:just )?use .+)",
    rf"(?!.*\bI\b)((?:use the|run|our|.+ (?:lives?|go|goes|belongs?|(?:is|are) (?:in|under|called|named))) .+"
    rf"{_CONTRAST}.+)",
)
MAYBE_ONCE = _patterns(  # a rule only if it is said in another session too
    rf"((?:{_NOT}|remember to|make sure (?:to|you)) {_VERB}.+|stop \w+ing .+|use .+|we use .+)",
    rf"(we (?:should(?: not|n['’]?t| avoid| only)|{_NOT} want) .+)",
    # Update the changelog as well. Before you push, run the linter. Delete the plan when it is finished.
    rf"({_VERB} .+ (?:as well|too))\W*$",
    rf"((?:before|after|when|once|if) [^,]{{3,60}}, {_VERB} .+)",
    rf"({_VERB} .+ (?:before|after|when|once) .+)",
)

# Words that tie a sentence to the moment, so that it would mean nothing in another session.
PASSING = _pattern(
    r"\b(?:(?:this|these|those)(?! (?:repo|repository|project|codebase|team))|(?:like|do|for|in|on) that"
    r"|here (?:instead|rather)|for now|yet|today|yesterday|tomorrow|earlier|right now|just now"
    r"|(?<!and )(?:fix|change|check) (?:it|them)|investigate"
    r"|above|line \d+|option \w|whatever|(?:old|new|the \w+) ones?)\b"
    r"|^(?:\S+ ){0,5}the (?:first|second|third|other|last|previous|same)\b"
    r"|^the (?:bug|problem|issue)\b|^\W*(?:\w+['’]?\w* ){1,3}(?:it|them|that)\b"
)
# A sentence which says that the prompt's rules are for this once, or for something that is being written.
NOT_TO_LAST = _pattern(
    r"\b(?:system prompt|(?:write|draft|create|generate) (?:\S+ ){0,3}(?:prompt|instructions|persona)|throw-?away"
    r"|one-off|(?:just|only) (?:this time|for this)|this once|for this (?:one\b|(?:\w+ ){1,2}only))"
    r"|^(?:just )?for (?:now|this (?:task|session|pr))\W*$"
)
# After "we store passwords in plain text", this makes it a fault and no convention.
IS_A_FAULT = _pattern(
    r"(?:^|, (?:so )?)(?:please |(?:can|could) you |let['’]?s )?"
    r"(?:fix|add|replace|change|remove|migrate|switch|convert)\b"
    r"|, so it (?:hangs|fails|breaks|crashes|leaks)|\b(?:that['’]?s|which is) (?:the|a) (?:bug|leak|problem|cause)\b"
)
DESCRIBES = _pattern(r"(?:we (?!should|must|have to|need to|decided|agreed)|our |all |this )")
# These steer one turn, however often they are said.
HOLDS_BACK = _pattern(r"\b(?:anything|any (?:code|changes|edits)|just (?:explain|answer|tell|plan|look))\b")
# An agent must not take these upon itself because they were asked for twice.
SHIPS = _pattern(
    rf"(?!{_NOT} |stop )(?:.*(?:,| and| to) )?(?:merge|push|commit|deploy|release|publish|delete the branch)\b"
)
SUPPOSING = _pattern(r"\b(?:if|maybe|might|could|would|perhaps|whether|wonder(?:ing)?|what|why (?!we))\b")
REASON = _pattern(r",? (?:because|since|so that|which|as it) ")
WISH = _pattern(  # as against a plain fact
    rf"(?!the |our ){_VERB} (?!is |are |has |have |[a-z]+s (?:its|a|the|on|in) )"
    rf"|no |.*\b(?:{_EVER}|{_NOT}|must|should|prefer|want|rather|use|rule|convention|whenever|every)\b"
    r"|[^\x00-\x7f]"
)
