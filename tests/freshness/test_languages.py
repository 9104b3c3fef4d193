"""The same life story of a memory, in every language that has a grammar."""

from dataclasses import dataclass

import pytest


@dataclass
class Sample:
    suffix: str
    retry: str  # holds a 3, and uses MAX_WAIT
    reformatted: str
    other: str
    constant: str
    comment: str = "// note"
    frame: str = "{}"

    def file(self, *definitions):
        return self.frame.replace("{}", "\n\n".join(definitions)) + "\n"


SCRIPT = (
    'function retryUpload(send) {\n  for (let i = 0; i < 3; i++) {\n    send("put", MAX_WAIT);\n  }\n}',
    "function retryUpload(\n\tsend,\n)\n{\n\tfor(let i=0;i<3;i++){ send('put',MAX_WAIT) }\n}",
    "function other() {\n  return 7;\n}",
    "export const MAX_WAIT = 30;",
)
C = (
    "void retry_upload(int fd) {\n  for (int i = 0; i < 3; i++) {\n    send(fd, MAX_WAIT);\n  }\n}",
    "void\nretry_upload( int fd )\n{\n\tfor (int i=0; i<3; i++) { send(fd,\n MAX_WAIT); }\n}",
    "int other(void) {\n  return 7;\n}",
)
CLASS_MEMBERS = (
    "void retryUpload(int fd) {\n  for (int i = 0; i < 3; i++) {\n    send(fd, MAX_WAIT);\n  }\n}",
    "void retryUpload(\n  int fd\n)\n{\n  for (int i=0; i<3; i++) { send(fd, MAX_WAIT); }\n}",
    "int other() {\n  return 7;\n}",
)
SAMPLES = {
    "python": Sample(
        "py",
        'def retry_upload(send):\n    for _ in range(3):\n        send("put", MAX_WAIT)',
        "def retry_upload(\n  send,\n):\n  '''Send.'''\n  for _ in range( 3 ):\n\n    send('put',\n      (MAX_WAIT),)",
        "def other():\n    return 7",
        "MAX_WAIT = 30",
        "# note",
    ),
    "javascript": Sample("js", *SCRIPT),
    "typescript": Sample("ts", *SCRIPT[:3], "export const MAX_WAIT: number = 30;"),
    "tsx": Sample(
        "tsx",
        "const retryUpload = (p: P) => {\n  return <Retry tries={3} wait={MAX_WAIT}>Try again</Retry>;\n};",
        "const retryUpload = (p: P) => { return (<Retry\n tries={3} wait={MAX_WAIT}>\n Try\n again\n</Retry>\n)\n}",
        *SCRIPT[2:],
    ),
    "go": Sample(
        "go",
        "func retryUpload(fd int) {\n\tfor i := 0; i < 3; i++ {\n\t\tsend(fd, MAX_WAIT)\n\t}\n}",
        "func retryUpload(\n  fd int,\n) {\n  for i:=0; i<3; i++ { send(\n fd,\n MAX_WAIT,\n) }\n}",
        "func other() int {\n\treturn 7\n}",
        "const MAX_WAIT time.Duration = 30 * time.Second",
        frame="package upload\n\n{}",
    ),
    "rust": Sample(
        "rs",
        "#[inline]\npub fn retry_upload(fd: i32) {\n    for _ in 0..3 {\n        send(fd, MAX_WAIT);\n    }\n}",
        "#[inline] pub fn retry_upload(\n  fd: i32,\n) { for _ in 0 .. 3 { send(fd, MAX_WAIT,); } }",
        "fn other() -> u8 {\n    7\n}",
        "const MAX_WAIT: u64 = 30;",
    ),
    "java": Sample(
        "java", *CLASS_MEMBERS, "static final int MAX_WAIT = 30;", frame="class Uploader {\n{}\n}"
    ),
    "c": Sample("c", *C, "#define MAX_WAIT 30"),
    "cpp": Sample("cpp", *C, "constexpr int MAX_WAIT = 30;", frame="namespace net {\n{}\n}"),
    "c_sharp": Sample("cs", *CLASS_MEMBERS, "const int MAX_WAIT = 30;", frame="class Uploader {\n{}\n}"),
    "ruby": Sample(
        "rb",
        'def retry_upload(io)\n  3.times do\n    io.send("put", MAX_WAIT)\n  end\nend',
        "def retry_upload io\n\n    3.times do\n        io.send 'put',\n          MAX_WAIT\n    end\nend",
        "def other\n  7\nend",
        "MAX_WAIT = 30",
        "# note",
    ),
}


@pytest.mark.parametrize("language", SAMPLES)
def test_a_memory_follows_its_definition(language, repo, claim):
    sample = SAMPLES[language]
    path, elsewhere = f"src/upload.{sample.suffix}", f"lib/retry.{sample.suffix}"
    constant, retry, other = sample.constant, sample.retry, sample.other
    name = "retry_upload" if "retry_upload" in retry else "retryUpload"
    repo.write(path, original := sample.file(constant, retry, other))
    repo.commit()
    tries = claim(f"{name} gives up after 3 tries", path)
    wait = claim(f"{name} waits 30 seconds at most", path)
    setting = claim("MAX_WAIT is 30", path)

    def states(*definitions):
        repo.write(path, sample.file(*definitions))
        return [tries.state, wait.state, setting.state]

    fresh = ["fresh"] * 3
    commented = retry.replace("\n", f"\n  {sample.comment}\n", 1)
    assert states(f"{constant} {sample.comment}", sample.comment, commented, other) == fresh
    assert states(constant, sample.reformatted, other) == fresh
    assert states(constant, retry, other.replace("7", "8")) == fresh
    assert states(other, retry, constant) == fresh
    assert states(constant, retry.replace("3", "5"), other) == ["stale", "drifted", "fresh"]
    assert states(constant.replace("30", "60"), retry, other) == ["fresh", "stale", "stale"]
    assert states(constant, other) == ["stale", "stale", "fresh"]

    moved = repo.write(elsewhere, sample.file(retry))
    assert states(constant, other) == fresh
    assert tries.verdict().paths == [elsewhere]
    moved.unlink()
    assert tries.state == "stale"

    repo.write(path, original.replace("\n", "\r\n"))
    assert [tries.state, wait.state, setting.state] == fresh
