// The ranking of code/ranking.py without vectors, step for step. Its numbers come from there.
import { chunk, lookUp, site } from "./data.js";
import { parts, queryTerms, root, roots, token, words } from "./terms.js";

const rules = site.rules;
const [K1, B] = [1.2, 0.75]; // SQLite's BM25
const IDENTIFIER = /[\p{L}\p{N}_$]+(?:(?:\.|::|#|->)[\p{L}\p{N}_$]+)*/gu;

/** The chunks that may answer a query, best first. */
export async function rank(query) {
  const [keywords, defined] = await Promise.all([keywordScores(query), definitions(query)]);
  const best = [...keywords].sort(([a, first], [b, second]) => second - first || a - b).slice(0, rules.DEPTH);
  const keys = new Set([...best.map(([key]) => key), ...defined.keys()]);
  const matched = await Promise.all([...keys].map(chunk));
  const implementations = new Set(matched.map((each) => each.implementation).filter((key) => key && !keys.has(key)));
  const candidates = [...matched, ...(await Promise.all([...implementations].map(chunk)))];
  for (const each of candidates) {
    each.keyword = (keys.has(each.key) && keywords.get(each.key)) || 0;
    [each.definition, each.definedAt] = defined.get(each.key) ?? [0, null];
  }
  for (const stub of candidates.filter((each) => each.implementation)) {
    const own = candidates.find((each) => each.key === stub.implementation);
    own.keyword = Math.max(own.keyword, stub.keyword);
  }
  return order(query, candidates.sort((a, b) => a.key - b.key));
}

async function keywordScores(query) {
  const asked = queryTerms(query);
  const terms = asked.length ? asked : words(query.toLowerCase()).slice(0, 8);
  const postings = await Promise.all(terms.map(async (term) => (await lookUp("terms", token(term))) ?? []));
  const scores = new Map();
  for (const numbers of site.chunks > rules.EXACT_ROWS ? rarest(postings) : postings) {
    const rows = numbers.length / 3;
    const rarity = Math.log((site.chunks - rows + 0.5) / (rows + 0.5));
    for (let at = 0, key = 0; at < numbers.length; at += 3) {
      const [step, count, length] = numbers.slice(at, at + 3);
      const share = (count * (K1 + 1)) / (count + K1 * (1 - B + (B * length) / (site.tokens / site.chunks)));
      key += step;
      scores.set(key, (scores.get(key) ?? 0) + (rarity > 0 ? rarity : 1e-6) * share);
    }
  }
  return scores;
}

/** Past the budget, the commonest terms are dropped. */
function rarest(postings) {
  const rows = (numbers) => Math.min(numbers.length / 3, rules.KEYWORD_BUDGET + 1);
  const sorted = postings.filter(rows).sort((a, b) => rows(a) - rows(b));
  let left = rules.KEYWORD_BUDGET;
  return sorted.filter((numbers, at) => (left -= rows(numbers)) >= 0 || at === 0);
}

/** For each chunk that defines a name in the query, the weight of that and the definition's line. */
async function definitions(query) {
  const names = query.match(IDENTIFIER) ?? [];
  const isLookup = names.length === 1;
  const looksLikeCode = (name) => parts(name).length > 1 || /[^\p{L}\p{N}]/u.test(name);
  const found = new Map();
  for (const name of isLookup ? names : names.filter(looksLikeCode).slice(0, 8)) {
    const wanted = name.replace(/::|#|->/g, ".");
    const rows = (await lookUp("names", lastName(wanted).replace(/[A-Z]/g, (letter) => letter.toLowerCase()))) ?? [];
    const exactFirst = [...rows].sort((a, b) => (a[1] !== wanted) - (b[1] !== wanted));
    for (const [key, qualified, kind, line] of exactFirst.slice(0, rules.MAX_DEFINITIONS)) {
      const weight = (isLookup ? rules.DEFINITION_WEIGHT : rules.MENTION_WEIGHT) * fit(wanted, qualified, kind);
      if (key && weight > (found.get(key)?.[0] ?? 0)) found.set(key, [weight, line]);
    }
  }
  return found;
}

const lastName = (dotted) => dotted.split(".").at(-1);

function fit(wanted, qualified, kind) {
  if (wanted.includes(".") && !`.${qualified}`.toLowerCase().endsWith(`.${wanted}`.toLowerCase())) return 0.2;
  const isValue = rules.VALUE_KINDS.includes(kind);
  const isDeeper = qualified.split(".").length > wanted.split(".").length;
  const isMember = isDeeper && (isValue || kind === "method" || kind === "property");
  return (qualified.endsWith(wanted) ? 1 : 0.5) * (isMember ? 0.5 : 1) * (isValue || kind === "impl" ? 0.6 : 1);
}

function order(query, candidates) {
  const asked = roots(query);
  const top = Math.max(0, ...candidates.map((each) => each.keyword)) || 1;
  for (const each of candidates) {
    each.score = each.keyword / top + rules.NAME_WEIGHT * overlap(asked, lastName(each.symbol));
    each.score *= each.implementation ? rules.STUB_FACTOR : 1;
  }
  const byFile = new Map();
  for (const each of candidates.sort((a, b) => b.score + b.definition - (a.score + a.definition))) {
    const chunks = byFile.get(each.path) ?? byFile.set(each.path, []).get(each.path);
    if (!chunks.some((other) => other.start === each.start)) chunks.push(each); // a summary stands at its code
  }
  for (const [path, chunks] of byFile) {
    const support = chunks.slice(1, 5).reduce((sum, each, at) => sum + each.score / 2 ** (at + 1), 0);
    const shared = rules.PATH_WEIGHT * overlap(asked, fileName(path)) + rules.FILE_WEIGHT * support;
    const isAskedFor = rules.ROLE_WORDS[chunks[0].role]?.some((word) => asked.has(root(word)));
    const role = isAskedFor ? 1 : rules.ROLE_FACTORS[chunks[0].role];
    const stub = rules.STUB_FILES.some((suffix) => path.endsWith(suffix)) ? rules.STUB_FACTOR : 1;
    for (const [place, each] of chunks.entries()) {
      each.score = (each.score + shared + each.definition) * role * stub * rules.REPEAT_FACTOR ** place;
    }
  }
  const byPlace = (a, b) => (a.path === b.path ? a.start - b.start : a.path < b.path ? -1 : 1);
  return [...byFile.values()].flat().sort((a, b) => b.score - a.score || byPlace(a, b));
}

function overlap(asked, name) {
  const named = roots(name);
  const shared = [...named].filter((each) => asked.has(each)).length;
  return shared && (shared / named.size) * (shared / asked.size) ** 0.75;
}

function fileName(path) {
  const steps = path.split("/");
  const name = steps.at(-1).replace(/^\.+/, "").split(".")[0];
  return steps.length > 1 && rules.GENERIC_STEMS.includes(name) ? steps.at(-2) : name;
}

/** The named definition's line, else the first of those with the most of the query's words. */
export function bestLine(hit, lines, query) {
  if (hit.definedAt >= hit.start && hit.definedAt <= hit.end) return hit.definedAt;
  const asked = [...roots(query)].map((each) => each.replace(/(?<=.)i$/, ""));
  const counts = lines.slice(hit.start - 1, hit.end).map((line) => asked.filter((each) => line.toLowerCase().includes(each)).length);
  return hit.start + Math.max(counts.indexOf(Math.max(...counts)), 0);
}
