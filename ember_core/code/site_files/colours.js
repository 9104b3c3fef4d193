// Rough colours for source: comments, strings, numbers and common keywords.

const HASHED = ["python", "ruby", "shell", "yaml", "toml", "perl", "r", "elixir", "julia", "nix", "powershell"];
const PLAIN = ["text", "markdown", "restructuredtext", "html", "xml", "ini"];
const KEYWORDS =
  "abstract and as async await break case catch class const continue def default defer del do elif else end enum " +
  "except export extends false False final finally fn for from func function if impl implements import in " +
  "interface is lambda let match mod module mut namespace new nil None not null or package pass private " +
  "protected pub public raise return static struct switch throw trait true True try type use using var void " +
  "while with yield";
const KINDS = ["comment", "string", "number", "keyword"];

function patternFor(language) {
  const comment = HASHED.includes(language) ? /(?<!\S)#.*/ : /\/\/.*|\/\*[^]*?\*\//;
  const single = language === "rust" ? /'(?:[^'\\\n]|\\.)'/ : /'(?:[^'\\\n]|\\.)*'/;
  const string = `"""[^]*?"""|'''[^]*?'''|\`[^\`]*\`|${/"(?:[^"\\\n]|\\.)*"/.source}|${single.source}`;
  const keyword = `(?<![\\w.])(?:${KEYWORDS.replaceAll(" ", "|")})\\b`;
  return new RegExp(`(${comment.source})|(${string})|(\\b\\d[\\w.]*)|(${keyword})`, "g");
}

/** For each line, its pieces as [text, kind]. */
export function colouredLines(text, language) {
  const lines = [[]];
  const add = (piece, kind) => {
    piece.split("\n").forEach((each, at) => (at ? lines.push([[each, kind]]) : lines.at(-1).push([each, kind])));
  };
  let done = 0;
  for (const match of PLAIN.includes(language) ? [] : text.matchAll(patternFor(language))) {
    add(text.slice(done, match.index), "");
    add(match[0], KINDS[match.slice(1).findIndex(Boolean)]);
    done = match.index + match[0].length;
  }
  add(text.slice(done), "");
  return lines;
}
