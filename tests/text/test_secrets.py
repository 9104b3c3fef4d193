import pytest

from ember_core.text.prompts import captured
from ember_core.text.secrets import PATTERNS, find_secret, redact

BODY = "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"  # samples are put together here, so that no scanner takes them for leaks
SAMPLES = {
    "private key": f"-----BEGIN RSA PRIVATE {'KEY'}-----\n{BODY}\n-----END RSA PRIVATE KEY-----",
    "Anthropic API key": f"sk-ant-api03-{BODY}",
    "OpenAI API key": f"sk-proj-{BODY}",
    "AWS access key id": f"AKIA{BODY[:16].upper()}",
    "GitHub token": f"github_pat_{BODY}",
    "GitLab token": f"glpat-{BODY}",
    "Google API key": f"AIza{BODY}",
    "Google OAuth token": f"ya29.{BODY}",
    "Hugging Face token": f"hf_{BODY}",
    "Slack token": f"xoxb-{BODY}",
    "Slack webhook": f"https://hooks.slack.com/services/{BODY}",
    "Stripe key": f"sk_live_{BODY}",
    "npm token": f"npm_{BODY}",
    "PyPI token": f"pypi-Ag{BODY}",
    "SendGrid key": f"SG.{BODY[:22]}.{BODY}",
    "JSON web token": f"eyJ{BODY}.eyJ{BODY}.{BODY}",
    "service token": f"dop_v1_{BODY}",
    "webhook": f"https://example.com/api/webhooks/12/{BODY}",
    "cookie": f"Cookie: theme=dark; sid={BODY}",
    "password in a URL": f"postgres://app:{BODY}@db/shop",
    "token in a URL": f"https://{BODY}@example.com/shop.git",
    "authorization header": f"Authorization: Bearer {BODY}",
    "password": f"DB_PASSWORD={BODY[:12]}",
    "secret or token": f'client_secret: "{BODY}"',
}


@pytest.mark.parametrize("name", sorted({name for name, *_ in PATTERNS}))
def test_each_pattern_finds_and_removes_its_sample(name):
    text = f"Use {SAMPLES[name]} for staging."
    assert find_secret(text) == name
    assert BODY[:12].lower() not in redact(text).lower()
    assert redact(text).endswith(" for staging.")
    assert find_secret(redact(text)) is None


@pytest.mark.parametrize(
    "text",
    [
        'commit "751bff37182d3f1213fa05d7196b954e230abad9" broke it',
        "id = 26e1b36a-7c1d-4f0e-9b1a-5d2c8e7f6a10",
        "password = os.environ['DB_PASSWORD']",
        "The password is stored in the vault.",
        "api_key: ${STRIPE_KEY}",
        "token = request.headers.authorization",
        "postgres://app:$PASSWORD@db/shop",
        "Connection strings look like postgres://user:password@host/db",
        'The OpenAPI spec declares "password": "string"',
        "The secret is projects/123/secrets/db/versions/1",
        "Set RESET_PASSWORD=enabled on staging, and PASSWORD_FILE=/run/secrets/db1",
        "--- PASS: TestE2E_Checkout (0.2s)",
        "Sessions are identified by directory, and the cache key is user-profile-v2-2024.",
        "max_tokens=4096, tokenizer: cl100k_base, author: dev2024",
        'label="Password" placeholder="Enter the password"',
        "Passwords are hashed with bcrypt; the task-runner-configuration-loader reads them.",
    ],
)
def test_hashes_code_and_talk_about_secrets_pass(text):
    assert redact(text) == text


def test_a_cut_leaves_no_half_of_a_secret():
    assert BODY[:6] not in captured(f"{'x' * 80} ghp_{BODY}", 100)


@pytest.mark.parametrize(
    "line",
    ["mysql -u root -p{} shop", "curl -u admin:{} https://example.com", "deploy --token {}", "ENCRYPTION_KEY={}",
     "SECRET_KEY_BASE={}", "**Password:** {}", "**API key**: `{}`"],
)  # fmt: skip
def test_secrets_on_command_lines_and_in_markdown_are_redacted(line):
    value = "9f8e7d6c" * 3
    assert value not in redact(line.format(value))


@pytest.mark.parametrize(
    "line", ["docker run --name mysql -p3306:3306", "curl -u $USER:$PASSWORD x", "**Password:** required"]
)
def test_their_harmless_neighbours_are_kept(line):
    assert redact(line) == line


BEGIN, END = (f"-----{word} RSA PRIVATE {'KEY'}-----" for word in ("BEGIN", "END"))
ANY_SECRET = [
    f"-{BEGIN}\n-§\n-{END}", f"web-1  | {BEGIN}\nweb-1  | §\nweb-1  | {END}", '{"out":"in\\ngh' + 'p_§"}',
    "AZURE_OPENAI_KEY=§", "APP_KEY=base64:§", "aws configure set aws_secret_access_key §", "X-Api-Key: §",
    "gh secret set NPM_TOKEN --body §", "https://example.com/a?q=1&access_token=§&b=2", "Authorization: §",
    "Set-Cookie: session=§; Path=/", "the webhook secret should be §", "<apiKey>§</apiKey>",
]  # fmt: skip
PASSWORDS = [
    "DB_PASSWORD_PROD=§", 'os.environ["DB_PASSWORD"] = "§"', 'password: str = "§"', 'password          = "§"',
    "DB_PASSWORD='$§'", '- name: DB_PASSWORD\n  value: "§"', "CREATE USER app WITH PASSWORD '§';",
    "ALTER USER app IDENTIFIED BY '§';", "docker login -u dev -p §", "sshpass -p § ssh db", "redis-cli -a § ping",
    "echo § | docker login --password-stdin", "Server=db;Pwd=§;Encrypt=true", "app:§@tcp(db:3306)/shop",
    "db:5432:shop:app:§", "machine db login app password §", "define('DB_PASSWORD', '§');", "auth=('app', '§')",
    'variable "db_password" {\n  default = "§"\n}', "the password for the staging box is §",
    "I changed the db password to § yesterday", "§ is the root password", "sign in with admin / §",
    "user dev and pass § for the VPN", "das Passwort ist §", "sqlcmd -U sa -P '§(a)b'",
]  # fmt: skip


@pytest.mark.parametrize(
    ("form", "value"), [*((form, BODY) for form in ANY_SECRET), *((form, "Harbor41x!") for form in PASSWORDS)]
)
def test_what_people_paste_is_redacted(form, value):
    masked = redact(form.replace("§", value))
    assert value[:8] not in masked
    assert redact(masked) == masked


def test_a_keys_body_needs_no_digit():
    assert redact(f"{BEGIN}\n{'Abcd' * 16}\n{END}") == "[redacted:private-key]"
