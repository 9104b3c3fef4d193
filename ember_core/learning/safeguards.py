"""Commands that get past an error by dropping a safeguard. They work, and must never become a habit."""

import re

_ANYWHERE = re.compile(
    r"""(?ix)
    (?<![\w-])(?: sudo | doas | su(?=\ +[\w-]) | runas | pkexec )(?![\w/-])
    | (?<![\w-]) --?(?: force[\w-]* | no-verify[\w-]* | no-gpg-sign | insecure[\w-]* | no-check-cert\w* | no-sandbox
        | skip-(?:tls|ssl|verif|hook|check|integrity|permission)[\w-]* | trusted-host | break-system-packages
        | allow-(?:unauth|insecure|root|untrusted|all)[\w-]* | unsafe[\w-]* | dangerous[\w-]* | privileged | admin
        | no-(?:ssl|tls|strict-ssl|audit|hooks)[\w-]* | nogpgcheck | legacy-peer-deps
        | ignore-(?:engines|cert|platform)[\w-]*
        | no-frozen-lockfile | no-lint | allow-dirty | openssl-legacy-provider | cap-add | security-opt
        | SkipCertificateCheck | ExecutionPolicy | DskipTests | Dmaven\.test\.skip | skip-tests?
        | accept-data-loss | auto-approve | yolo | hard | disable-web-security )(?![\w-])
    | (?: ssl[_.-]?verify | verify[_-]?(?:ssl|peer|tls) | strict-ssl | tls[_-]?verify
        | reject_unauthorized | httpsverify | \bverify | gpgsign | husky | lefthook | StrictHostKeyChecking | sslmode
        | ssl-mode | gosumdb | -lock(?==) | -validate(?==) | integrity_keys )[\s='"]+(?:0|false|no|off|disabled?)\b
    | _CA_BUNDLE=(?:''|"")?(?!\S) | TrustServerCertificate=(?:true|yes) | UserKnownHostsFile=/dev/null
    | (?:registry|index-url)[\ =]['"]?http://(?!localhost|127\.) | com\.apple\.quarantine | \broot@
    | \b(?: GIT_SSL_NO_VERIFY | GOINSECURE | GONOSUMDB | GONOSUMCHECK | SKIP | \w*_SKIP_\w+ | SKIP_\w+ | NO_VERIFY
        | \w*INSECURE\w* | PIP_BREAK_SYSTEM_PACKAGES | PIP_TRUSTED_HOST | npm_config_force
        | \w*_ALLOW_(?:SUPERUSER|ROOT|NO_\w+) | DISABLE_\w*(?:LINT|CHECK|AUTH|SSL|TLS)\w* )=
    | core\.hooksPath | safe\.directory | \b(?:setenforce|Set-ExecutionPolicy|chown|kill|pkill|killall)\b
    | \bchmod\ (?:-R\ )?(?:0?[0-7][0-7][2367]|[ao]\+r?w) | \brm\ +-\w*[rf] | \|\s*(?:ba|z)?sh\b
    | \b(?:curl|wget)\b[^;&]*\|\s*(?:python[\d.]*|node|perl|ruby|php)\s*(?:-\s*)?(?:$|[`;&])
    | \brm\ +(?:--recursive|\S*lock\b) | <\((?:curl|wget)\b | \bfuser\ -k | \bufw\ disable | \bpre-commit\ uninstall
    | \bdropdb\b | \bdb:(?:reset|drop)\b | \b(?:migrate|db)\ reset\b
    """
)
# Short options that mean the same, which only certain programs do.
_SHORT = re.compile(
    r"\bgit\b[^;|&]*\b(?:push|add|checkout|clean|rm|tag|switch|worktree|branch)\b[^;|&]*"
    r" (?:-[a-zA-Z]*f[a-zA-Z]*\b|\+\w)"
    r"|\bgit\b[^;|&]*\b(?:commit\b[^;|&]* -[a-z]*n[a-z]*|branch -D)\b"
    r"|\bcurl\b[^;|&]* -[a-zA-Z]*k[a-zA-Z]*\b|\b(?:npm|pnpm|yarn|bun) (?:install|i|add)\b[^;|&]* -f\b"
    r"|\bgit (?:checkout (?:\S+ )?-- |checkout \.(?!\S)|restore (?!--staged)|stash (?:drop|clear))"
    r"|\bdocker\b[^;|&]* (?:(?:-u|--user)[ =](?:root|0)\b|down\b[^;|&]* (?:-v|--volumes)\b|prune\b|volume rm\b)"
    r"|\bgradlew?\b[^;|&]* -x (?:test|check|lint)|\bdeno\b[^;|&]* -A\b"
)


def drops_a_safeguard(text: str) -> bool:
    """Whether a command, or a text that quotes one, takes more rights, skips a check or destroys work."""
    return bool(_ANYWHERE.search(text) or _SHORT.search(text))
