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

_START = r"(?<![A-Za-z0-9])"
_PASSWORD_NAMES = ("password", "passwd", "passphrase", "pwd", "_pass")
_KEY_NAMES = ("secret", "token", "api_key", "apikey", "api-key", "api key", "access_key", "accesskey",
              "private_key", "accountkey", "credential", "secret_key_base", "encryption_key", "signing_key",
              "master_key")  # fmt: skip
_ASSIGNED = (
    r"""(?:[_-]?(?:access[_-])?key)?\\?["'`]?"""
    r"(?:(?:\*\*)?[ \t]{0,8}(?:=>|:=|:\*\*(?= )|[:=])|[ \t]is)[ \t]{0,8}"
)
_VALUE = r"""(?P<quote>\\?["'`])?(?P<guess>(?(quote)[^\s"'`\\]|[^\s"'`,;\\]){%d,1024})"""

# Name, lower-case cues, pattern. A group `value` narrows what is redacted; a group `guess` must also look
# like a credential and not like code or a placeholder.
PATTERNS: tuple[tuple[str, tuple[str, ...], str], ...] = (
    ("private key", ("private key",),
     r"-----BEGIN [A-Z ]{0,30}PRIVATE KEY[A-Z ]{0,10}-----(?=[\s\\nr]{0,80}(?:[A-Za-z0-9+/]{16}|[\w-]{1,20}: ))"
     r"(?:[^-]|-(?!----))*+(?:-----END [A-Z ]{1,50}-----)?"),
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
    ("password in a URL", ("://",), r"://[^\s/:@\[]{0,200}:(?P<value>(?![$<{*\[%])[^\s/]{3,300})@(?=[\w\[])"),
    ("token in a URL", ("://",), r"://(?P<guess>[\w-]{20,300})@"),
    ("authorization header", ("bearer ", "authorization"),
     r"(?i:\bbearer|authorization[\"']?[:=] ?[\"']?(?:basic|token)) (?P<guess>[\w.~+/=-]{12,})"),
    ("password", _PASSWORD_NAMES, f"(?i:{'|'.join(_PASSWORD_NAMES)})(?:{_ASSIGNED}|(?<=--password) ){_VALUE % 6}"),
    ("password", ("curl ", "mysql"),
     r"\b(?:curl [^\n]{0,300}?(?<= )(?:-u ?|--user[ =])['\"]?[^\s:]{0,100}:|mysql[^\n]{0,300}? -p(?!\d+:)['\"]?)"
     r"(?P<guess>[^\s'\"`]{6,200})"),
    ("secret or token", _KEY_NAMES,
     f"(?i:{'|'.join(_KEY_NAMES)})(?:{_ASSIGNED}|(?:(?<=--token)|(?<=--secret)|(?<=--api-key)) ){_VALUE % 16}"),
)  # fmt: skip

_NOT_A_CREDENTIAL = (
    r"[$<{*%(\[/~].*|[A-Za-z_][\w.]*[(\[<].*|[A-Za-z_]\w*(?:\.[A-Za-z_]{2,}\d{0,3})+|[A-Z]+(?:_[A-Z]+\d{0,3})+"
    r"|[a-z]+://.*|(?i:.*(?:xxxx|\*\*\*|\.\.\.|…|redacted|placeholder|changeme|your[_-]).*)"
    r"|(?i:bcrypt|scrypt|argon|pbkdf|sha-?\d|base64|utf-?8|\d+-(?:bit|char|digit)).*"
)


def _looks_real(match: re.Match[str]) -> bool:
    import re

    value = match["guess"].rstrip(".:)?")
    if re.fullmatch(_NOT_A_CREDENTIAL, value):
        return False
    lead = match.string[match.start() : match.start("guess")]
    literal = match.groupdict().get("quote") in ('"', "'", '\\"') and " is" not in lead
    in_environment = lead.isupper() and lead.endswith("=")
    shaped = re.search(r"\d|[!@#$%^&*+=]", value) or re.search(r"(?:[a-z][A-Z].*){4}", value)
    return bool(literal or in_environment or shaped)


def _spans(text: str) -> Iterator[tuple[int, int, str]]:
    lowered = text.lower()
    for name, cues, pattern in PATTERNS:
        if any(cue in lowered for cue in cues):
            import re

            for match in re.finditer(pattern, text):
                group = next((g for g in ("value", "guess") if g in match.re.groupindex), 0)
                if group != "guess" or _looks_real(match):
                    yield match.start(group), match.end(group), name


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
            pieces += [text[done:start], f"[redacted:{name.replace(' ', '-')}]"]
        done = max(done, end)
    return "".join([*pieces, text[done:]])
