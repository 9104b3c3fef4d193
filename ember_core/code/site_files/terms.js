// A query's terms, as text/terms.py and SQLite's `porter unicode61` tokenizer make them.
import { site } from "./data.js";

const { MAX_QUERY_TERMS, MAX_TERM_LENGTH, ROOT_LETTERS } = site.rules;
const STOP_WORDS = new Set(site.rules.STOP_WORDS);
const UNSPACED = "\\u0e00-\\u0eff\\u1000-\\u109f\\u1780-\\u17ff\\u3040-\\u30ff\\u3400-\\u9fff\\uac00-\\ud7af\\uf900-\\ufaff\\u{20000}-\\u{323af}";
const RUNS = new RegExp(`[${UNSPACED}]+|[^${UNSPACED}]+`, "gu");
const IS_UNSPACED = new RegExp(`^[${UNSPACED}]`, "u");
const PART_ENDS = /(?<=\P{Lu})(?=\p{Lu})|(?<=\p{Lu})(?=\p{Lu}(?!s$)\p{Ll})/u;

export function words(text) {
  return (text.normalize("NFKC").match(/[\p{L}\p{N}_]+/gu) ?? []).flatMap((word) => word.match(RUNS));
}

/** `parseHTTP_config` gives parse, http, config. */
export function parts(identifier) {
  const pieces = identifier.split("_").filter(Boolean);
  const split = (piece) => (/\p{Ll}/u.test(piece) ? piece.split(PART_ENDS) : [piece]);
  return pieces.flatMap(split).map((piece) => piece.toLowerCase());
}

function termsOf(word) {
  const letters = [...word];
  if (IS_UNSPACED.test(word)) {
    return letters.slice(0, Math.max(letters.length - 1, 1)).map((letter, at) => letter + (letters[at + 1] ?? ""));
  }
  const pieces = letters.length > MAX_TERM_LENGTH ? [] : parts(word);
  return pieces.length > 1 ? [pieces.join(""), ...pieces] : pieces;
}

export function queryTerms(text) {
  const terms = words(text).flatMap(termsOf);
  return [...new Set(terms.filter((term) => !STOP_WORDS.has(term)))].slice(0, MAX_QUERY_TERMS);
}

/** A term as the keyword index holds it. */
export function token(term) {
  return stem(term.normalize("NFD").replace(/(?<=[a-z])\p{M}+/gu, "").normalize("NFC"));
}

export function root(word) {
  return [...(/^[a-z]+$/.test(word) ? stem(word) : word)].slice(0, ROOT_LETTERS).join("");
}

export function roots(text) {
  return new Set(queryTerms(words(text).flatMap(parts).join(" ")).map(root));
}

// Porter's stemmer. Each table has endings with what replaces them, and the first that fits is the only one tried.
const endings = (listed) => listed.split(" ").map((pair) => `${pair}>`.split(">"));
const DERIVED = endings(
  "ational>ate tional>tion enci>ence anci>ance izer>ize logi>log bli>ble alli>al entli>ent eli>e ousli>ous " +
    "ization>ize ation>ate ator>ate alism>al iveness>ive fulness>ful ousness>ous aliti>al iviti>ive biliti>ble",
);
const SHORTENED = endings("ical>ic ness icate>ic iciti>ic ful ative alize>al");
const DROPPED = endings("al ance ence er ic able ible ant ement ment ent ion ou ism ate iti ous ive ize");

/** The word as `c` for each consonant and `v` for each vowel. */
function shape(word) {
  let found = "";
  for (const letter of word) found += "aeiou".includes(letter) || (letter === "y" && found.endsWith("c")) ? "v" : "c";
  return found;
}

const measure = (word) => shape(word).split("vc").length - 1;
const hasVowel = (word) => shape(word).includes("v");
const endsShort = (word) => shape(word).endsWith("cvc") && !/[wxy]$/.test(word);

function replaced(word, table, allows) {
  const [ending, instead] = table.find(([each]) => word.length > each.length && word.endsWith(each)) ?? [];
  const rest = ending && word.slice(0, -ending.length);
  return ending && allows(rest, ending) ? rest + instead : word;
}

function uninflected(word) {
  word = word.replace(/(?<=.ss|.i)es$|(?<!s)s$/, "");
  if (/.eed$/.test(word)) return measure(word.slice(0, -3)) ? word.slice(0, -1) : word;
  const rest = word.replace(/(?<=.)(ed|ing)$/, "");
  if (rest === word || !hasVowel(rest)) return word;
  if (/.(at|bl|iz)$/.test(rest)) return `${rest}e`;
  if (/([b-df-hjkmnp-rtv-y\d])\1$/.test(rest)) return rest.slice(0, -1);
  return measure(rest) === 1 && endsShort(rest) ? `${rest}e` : rest;
}

export function stem(word) {
  const bytes = new TextEncoder().encode(word).length;
  if (bytes < 3 || bytes > 64) return word;
  word = uninflected(word);
  if (word.endsWith("y") && hasVowel(word.slice(0, -1))) word = `${word.slice(0, -1)}i`;
  word = replaced(replaced(word, DERIVED, measure), SHORTENED, measure);
  word = replaced(word, DROPPED, (rest, ending) => measure(rest) > 1 && (ending !== "ion" || /[st]$/.test(rest)));
  const rest = word.slice(0, -1);
  if (word.endsWith("e") && (measure(rest) > 1 || (measure(rest) === 1 && !endsShort(rest)))) word = rest;
  return word.endsWith("ll") && measure(word.slice(0, -1)) > 1 ? word.slice(0, -1) : word;
}
