"""Finding and redacting credentials.

There is no entropy rule: commit hashes and UUIDs are everyday content for a coding agent.
A pattern is compiled only when one of its cues is in the text, so most prompts never import `re`.
"""

from __future__ import annotations

from ember_core.errors import EmberError

TYPE_CHECKING = False
if TYPE_CHECKING:
    import re
    from collections.abc import Iterator

_START = r"(?:(?<![A-Za-z0-9])|(?<=\\[nrt]))"  # in JSON, a new line is written \n

_PREFIXES = (
    "dop_v1_", "shpat_", "shpss_", "sbp_", "lin_api_", "dapi", "gsk_", "xai-", "pplx-", "r8_", "hvs.", "glsa_",
    "dckr_pat_", "sntrys_", "ntn_", "figd_", "glrt-", "gldt-", "tskey-", "nvapi-", "dp.st.", "pscale_pw_",
)  # fmt: skip

# A secret's name, what gives it a value, and the value.
_PASSWORD_CUES = ("pass", "pw")
_PASSWORD = (
    r"(?:pass(?:wor[dt]|wd|phrase|code)|pwd|(?<![a-z])(?<!-- )(?:pw|pass)"  # but not Go's "--- PASS:"
    r"|(?:(?<=store|quire)|(?<=ssh|key))pass)"
)
_KEY_CUES = ("secret", "token", "key", "credential", "auth", "salt")
_KEY = r"(?:secret|token(?!iz)|key(?!word|board|frame)|credential|auth(?![oe])|salt)"
_REST_OF_NAME = r"""(?P<rest>[\w-]{0,40}+)(?:\\?["'`])?\]?(?:\*\*)?"""
_GIVEN = r"(?:: ?[\w\[\]|.]{1,20}(?= =))?[ \t]{0,40}+(?:=>|:=|\?=|:\*\*(?= )|[:=](?!=))[ \t]{0,40}+"
_VALUE = (
    r"""(?P<quote>\\?["'`])?(?P<guess>(?(quote)(?:[^\s"'`\\]| (?=[^"'`\n]{1,60}(?P=quote)))"""
    r"""|(?:[^\s"'`,;\\&<]|[&,;<](?=[^\s=/]*(?:\s|$))(?=\S))){4,1024})"""
)
_BESIDE = (
    rf"""(?:>|[,{{\s]{{1,40}}+["']?(?:[vV]alue|default)["']?{_GIVEN}|(?<=["']), ?(?=["'])|\((?=["'])"""
    r"| (?:--body|--value|-b) )"
)
_LINE = r"[^\n]{0,300}?"
_SAID = (  # "for the staging box should be"
    r"(?: [\w@.'’-]{1,40}){0,8}?(?:['’]s|:| -| (?:ist?|was|to|be|as|use|try)(?: (?:now|still|just|set to))?:?)"
)
_SHAPED = r"(?=\S{0,60}?(?:[A-Za-z]\W?\d|\d[A-Za-z]|\w[!@#$%^&*]|\d{6}|(?:-[a-z]+){3}|[a-z][A-Z])|[\"'])"

# Name, lower-case cues, pattern. A group `value` narrows what is redacted; a group `guess` must also look
# like a credential and not like code or a placeholder.
PATTERNS: tuple[tuple[str, tuple[str, ...], str], ...] = (
    ("private key", ("private key",),  # in a diff or a log, each of its lines has a prefix
     r"-----BEGIN [A-Z ]{0,30}PRIVATE KEY[A-Z ]{0,10}-----(?=(?:\s|\\[nr]){0,80}(?:[\w-]{1,20}: |[A-Za-z0-9+/]{16})"
     r"|[\s\S]{0,80}?"
     r"(?=[A-Za-z+/]{0,30}\d)[A-Za-z0-9+/]{24})(?:[^-]|-(?!----[EB]))*+(?:-----END [A-Z ]{1,50}-----)?"),
    ("Anthropic API key", ("sk-ant-",), _START + r"sk-ant-[\w-]{20,}"),
    ("OpenAI API key", ("sk-",), _START + r"sk-(?:(?:proj|svcacct|admin|or-v1)-[\w-]{20,}|[A-Za-z0-9]{20,})"),
    ("AWS access key id", ("akia", "asia"), _START + r"(?:AKIA|ASIA)[A-Z0-9]{16}(?![A-Za-z0-9])"),
    ("GitHub token", ("ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_"),
     _START + r"(?:gh[pousr]_[A-Za-z0-9]{20,}|github_pat_\w{22,})"),
    ("GitLab token", ("glpat-",), _START + r"glpat-[\w-]{20,}"),
    ("Google API key", ("aiza",), _START + r"AIza[\w-]{30,}"),
    ("Google OAuth token", ("ya29.", "gocspx-"), _START + r"(?:ya29\.|GOCSPX-)[\w-]{20,}"),
    ("Hugging Face token", ("hf_",), _START + r"hf_[A-Za-z0-9]{30,}"),
    ("Slack token", ("xox", "xapp-"), _START + r"(?:xox[abeprs]|xapp)-[A-Za-z0-9-]{10,}"),
    ("Slack webhook", ("hooks.slack.com",), r"hooks\.slack\.com/services/(?P<value>[A-Za-z0-9/]{20,})"),
    ("Stripe key", ("k_live_", "k_test_", "whsec_"), _START + r"(?:[sr]k_(?:live|test)|whsec)_[A-Za-z0-9]{16,}"),
    ("npm token", ("npm_",), _START + r"npm_[A-Za-z0-9]{36,}"),
    ("PyPI token", ("pypi-ag",), _START + r"pypi-Ag[\w-]{30,}"),
    ("SendGrid key", ("sg.",), _START + r"SG\.[\w-]{16,32}\.[\w-]{16,}"),
    ("JSON web token", ("eyj",), r"(?<![\w-])eyJ[\w-]{8,}+\.eyJ[\w-]{8,}+\.[\w-]{8,}"),
    ("service token", _PREFIXES, _START + f"(?:{'|'.join(_PREFIXES)})".replace(".", r"\.") + r"(?P<guess>[\w-]{20,})"),
    ("webhook", ("/webhook",), r"/webhook(?:s|b2)?/(?:[\w@-]{1,80}/){0,3}(?P<guess>[\w-]{24,200})"),
    ("password in a URL", ("://",), r"://[^\s/:@\[]{0,200}:(?P<guess>[^\s/]{3,300})@(?=[\w\[])"),
    ("password in a URL", ("@tcp(", "thin:", "sqlplus "),
     r"(?:(?:thin:|sqlplus )\w{1,40}/|\w:(?=[^\s/:]{3,300}@tcp))(?P<guess>[^\s/:]{3,300})@"),
    ("token in a URL", ("://",),
     r"(?:://(?=[\w-]{20,300}@)|[?&](?i:sig|(?:x-amz-)?signature|appid|code)=)(?P<guess>[\w%+/=-]{12,300})"),
    ("authorization header", ("bearer ", "authorization", "basic "),
     r"(?i:\bbearer|authorization[\"']?[:=,] ?[\"']?(?:[a-z-]{2,12}(?= ))?) ?(?P<guess>[\w.~+/=:-]{12,})"),
    ("cookie", ("cookie", " -b ", "sess", "sid="),
     r"(?:(?i:cookies?\b[\"']?(?:[:=]| is)?| -b) [\"'`]?(?:[\w.-]{1,60}=[^;\s]{0,11}; ?){0,20}+[\w.-]{1,60}"
     r"|(?i:sess(?:ion)?[_-]?(?:id)?|\bsid))="
     r"(?P<guess>[^\s;\"'`]{12,2000}(?:; ?[\w.-]{1,60}=[^\s;\"'`]{12,2000}){0,20})"),
    ("password", ("curl ", "http ", "smbclient "),
     rf"\b(?:curl|http|smbclient)(?= ){_LINE} (?:-[uUa] ?|--(?:proxy-)?user[ =]|--auth[ =])['\"]?[^\s:%]{{0,100}}[:%]"
     r"(?P<guess>[^\s'\"`]{4,200})"),
    ("password", (" -p", " -a ", " -w "),
     rf"\b(?:(?:mysql\w*|mariadb|7z|unrar){_LINE} -p|(?:login|sshpass|mongo\w*|cqlsh|nxc|sqlplus)\b{_LINE} -p ?"
     rf"|(?:sqlcmd|bcp|(?:un)?zip|mosquitto_\w+|ipmitool)\b{_LINE} -P ?"
     rf"|redis-cli{_LINE} -a |(?:ldap\w+|security){_LINE} -w )"
     rf"(?!\d+(?::|\s)){_VALUE}"),
    ("password", ("-stdin", "sudo -s", "chpasswd", "--with-token", "secret set", "secret put", "base64"),
     r"\b(?:echo|printf) (?:-\w )?['\"]?(?:\w{1,30}:)?(?P<guess>[^\s'\"|]{4,300})['\"]? *\|"
     rf"{_LINE}(?:-stdin|sudo -S|chpasswd|--with-token|secret [sp]|base64)"),
    ("password", ("htpasswd", "add_user", "net user", "vault login"),
     rf"\b(?:htpasswd -\w*b\w* \S+ \S+|add_user \S+|net user \S+|vault login) {_VALUE}"),
    ("password", (":5432:", ":*:"), r"(?m)[\w.*-]:(?:5432|\*):[\w*-]{1,64}:[\w*-]{1,64}:(?P<guess>\S{4,200})"),
    ("password", ("identified ",), rf"(?i:\bidentified (?:with \w+ )?by) (?=['\"]|\S*\d){_VALUE}"),
    ("password", _PASSWORD_CUES, f"(?i:{_PASSWORD}){_REST_OF_NAME}{_GIVEN}{_VALUE}"),
    ("secret or token", _KEY_CUES, f"(?i:{_KEY}){_REST_OF_NAME}{_GIVEN}{_VALUE}"),
    # Names and values side by side: in XML, a list of variables, a call, or a command's arguments.
    ("password", _PASSWORD_CUES,
     rf"(?i:{_PASSWORD}){_REST_OF_NAME}{_BESIDE}{_VALUE}"),
    ("secret or token", _KEY_CUES,
     rf"(?i:{_KEY}){_REST_OF_NAME}{_BESIDE}{_VALUE}"),
    # Told in a sentence, or as an argument after its name.
    ("password", _PASSWORD_CUES,
     rf"(?!(?<![\w-])(?i:pass)\b(?! is )(?<!and pass))(?P<told>(?i:{_PASSWORD})(?P<rest>_\w{{1,20}})?(?i:{_SAID})??)"
     rf"\s{{1,40}}{_SHAPED}{_VALUE}"),
    ("secret or token", _KEY_CUES,
     rf"(?P<told>(?i:{_KEY})(?P<rest>_\w{{1,20}})?(?i:{_SAID})??)\s{{1,40}}{_SHAPED}{_VALUE}"),
    ("password", ("password", "passphrase"),
     rf"(?<!\S){_SHAPED}(?P<quote>[\"'`])?(?P<guess>[^\s\"'`]{{6,100}}+)[\"'`]?"
     r"(?P<told>(?i: (?:is|as|for) (?:the|my|our|its)(?: [\w-]{1,20}){0,3} pass(?:word|phrase))\b(?! \w{5}))"),
    ("password", ("login", "log in", "sign in", "cred", "account"),  # a user's name, and then the password
     r"(?P<told>\w / |(?i:\b(?:log ?in|sign in|cred(?:ential)?s)\b)[^\n/]{0,60}?[a-z][:/](?!/))"
     r"(?=\S{0,100}[!@#$%^&]|(?=\w{8})[a-zA-Z]+\d\w*+(?![./-]\w))(?P<guess>[^\s/'\"`]{6,100}+)(?!\S*/)"),
    ("password", ("auth",), rf"(?i:auth)=?\([\"'][^\"'\n]{{1,80}}[\"'], ?(?=[\"']){_VALUE}"),
)  # fmt: skip

_CODE_OR_PLACEHOLDER = (
    r"[<{(\[/~].*|[*%].*[*%]|%\(?\w+\)?s?|\$(?:[A-Z_][A-Z_0-9]*|[a-z_]+|\d|[({].*|env:.*)|\.\.?/.*|[a-z]+://.*"
    r"|[A-Za-z_][\w.?]*[(\[<](?!.*[)\]>]\w).*|[A-Za-z_]\w*(?:(?:\??\.|::|->)[A-Za-z_]{2,}\d{0,3})+!?|[A-Z]+(?:_[A-Z]+\d{0,3})+"
    r"|[a-z\d_.-]+(?:/[\w.*-]+){2,}|[\w./-]+\.[a-z]{1,4}(?::\d+)*|.*\$?\{.*\}.*|--?[a-z-]+(?:=.*)?"
    r"|[\d.,:%/-]{1,7}|v?\d+(?:\.\d+)+"
    r"|(?i:.*(?:xxxx|\*\*\*|\.\.\.|…|redacted|placeholder|changeme|your[_-]|example|_here).*)"
    r"|(?i:bcrypt|scrypt|argon|pbkdf|sha-?\d|md5|aes-?\d|base64(?!:)|utf-?8|oauth|\d+\+?-?(?:bit|char|digit)).*"
)
_SETTINGS = (
    r"(?i)(?:my|the|a)?[_-]?(?:pass(?:word|wd)?|secret|token)s?|string|str|text|true|false|null|none|undefined"
    r"|enabled|disabled|required|optional|hidden|auto|default|env|prompt|\W+"
)
_ABOUT_A_SECRET = (  # the rest of a name such as PASSWORD_FILE or tokenUrl
    r"(?i).*(?:file|path|dir|url|uri|endpoint|name|id|env|var|ref|arn|type|field|header|prefix|label|length|len"
    r"|count|size|ttl|expir\w*|timeout|policy|pattern|regex|error|message|hint|reset|usage|version)s?|ed|ing|es|less"
)
_WORDS = r"(?:(?:[A-Z]?[a-z]{2,}|[A-Z]{2,}|[a-z](?=[\d_.:/ -])|\d{1,4}(?!\d))[_.:/ -]{0,2})++"  # a name, not chance
_MASK = "[redacted:"
_TELLING_NAMES = ("passw", "passp", "pass=", "pwd", "secret")
_BETWEEN_WORDS = dict.fromkeys(map(ord, "=:>'\"`(),"), " ")
_IN_NAMES = dict.fromkeys(map(ord, "-_./;?[]{}<*|"))


def _looks_real(name: str, match: re.Match[str]) -> bool:
    """Whether a guessed value is a credential. The less its surroundings prove, the more its shape must."""
    import re

    value, groups = match["guess"].rstrip(".:)?,;"), match.groupdict()
    lead = match.string[match.start() : match.start("guess")]
    if (
        re.fullmatch(_SETTINGS, value)
        or re.fullmatch(_CODE_OR_PLACEHOLDER, value)
        or re.fullmatch(_ABOUT_A_SECRET, groups.get("rest") or "")
        or match.string.endswith(_MASK, 0, match.start("guess"))
    ):
        return False
    is_quoted = (groups.get("quote") or "`")[-1] != "`"
    is_set = is_quoted or (lead.isupper() and lead.endswith("="))
    if not name.startswith("password"):
        is_named_so = is_set and re.match(r"(?i)secret\w*\W{0,3}[=:]", lead) and len(value) >= 12
        return _looks_random(value) or bool(is_named_so and not re.search("(?i)secret| ", value))
    if (
        _looks_random(value)
        or _looks_chosen(value)
        or (lead.lower().startswith("passp") and value.count("-") >= 3)
    ):
        return True
    if "rest" not in groups and "told" not in groups:  # the place in a URL or a command is proof enough
        return True
    is_label = re.match(r"[A-Z][a-z]+ [a-z]+ ", value)
    return is_set and not is_label and (lead.isupper() or lead.lower().startswith(("passw", "passp", "pwd")))


def _looks_random(value: str) -> bool:
    import re

    is_name = re.fullmatch(_WORDS, value) and len(re.findall(r"\d+", value)) <= 2
    is_mixed = re.search(r"\d.*[A-Za-z].*\d|(?:[a-z][A-Z].*){4}|\d{10}", value[:80])
    return len(value) >= 12 and " " not in value and bool(is_mixed and not is_name)


def _looks_chosen(value: str) -> bool:
    """Letters with a digit or a sign among them, as people make passwords."""
    import re

    is_mixed = re.search(r"[A-Za-z]\W?\d|\d[A-Za-z]|\w[!@#$%^&*+]\w|^\d+$", value)
    return len(value) >= 6 and " " not in value and bool(is_mixed)


def _spans(text: str) -> Iterator[tuple[int, int, str]]:
    lowered = text.encode("ascii", "replace").lower().decode()  # as long as the text, unlike `text.lower()`
    named: list[tuple[str, ...]] = [_PASSWORD_CUES, _KEY_CUES]  # their patterns begin at the cue
    places = {cues: _before_values(lowered, cues) for cues in named}
    for name, cues, pattern in PATTERNS:
        if not places.get(cues, cues not in places and any(cue in lowered for cue in cues)):
            continue
        import re

        compiled, done = re.compile(pattern), 0
        group = next((each for each in ("value", "guess") if each in compiled.groupindex), 0)
        for match in (
            (compiled.match(text, at) for at in places[cues]) if cues in places else compiled.finditer(text)
        ):
            if match and match.start() >= done and (group != "guess" or _looks_real(name, match)):
                done = match.end()
                yield match.start(group), match.end(group), name


def _before_values(lowered: str, cues: tuple[str, ...]) -> list[int]:
    """Where these words are followed by a possible value. "Pass" and "key" are everywhere, and mostly are not."""
    found = []
    for cue in cues:
        at = -1
        while (at := lowered.find(cue, at + 1)) >= 0:
            after = lowered[at : at + 130]
            is_assigned = after.startswith(_TELLING_NAMES) and any(mark in after[:60] for mark in "=:>'\"")
            if is_assigned or any(map(_could_be_value, after.translate(_BETWEEN_WORDS).split()[1:12])):
                found.append(at)
    return sorted(found)


def _could_be_value(word: str) -> bool:
    return len(word) >= 20 or (len(word) >= 6 and not word.translate(_IN_NAMES).isalpha())


def find_secret(text: str) -> str | None:
    """The name of the first pattern that `text` matches."""
    return next((name for _, _, name in _spans(text)), None)


def refuse_secrets(*texts: str) -> None:
    """Raise if any text holds a secret, naming the pattern and never the value."""
    for name in filter(None, map(find_secret, texts)):
        raise EmberError(
            f"Not saved: the text holds what looks like a secret ({name}). "
            "Say where the secret is kept instead of its value."
        )


def redact(text: str) -> str:
    """`text` with each secret replaced by the name of its pattern."""
    pieces, done = [], 0
    for start, end, name in sorted(_spans(text), key=lambda span: span[0]):
        if start >= done:
            pieces += [text[done:start], f"{_MASK}{name.replace(' ', '-')}]"]
        done = max(done, end)
    return "".join([*pieces, text[done:]])
