import { get } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { day, number } from "../../lib/format.js";
import { empty, table } from "../../lib/ui.js";

const HEADERS = ["Day (UTC)", "Purpose", "Model", "Calls", "Failed", "Tokens in", "Tokens out", "Est. cost"];
const OFF = "Ember calls no model unless you name one with `ember config`, in the setting `llm.provider`.";

export async function usage() {
  const { provider, calls, calls_today: today, calls_per_day: cap } = await get("usage");
  if (!calls.length) {
    const advice =
      provider === "none" ? OFF : `Calls to ${provider} will be listed here. The cap is ${cap} a day.`;
    return empty("check", "No model calls in the last 30 days", advice);
  }
  const figure = (value, label) => h(".figure", h("strong", value), h("span", label));
  const total = calls.reduce((sum, each) => sum + each.calls, 0);
  return h(
    "section.panel.usage",
    h(
      ".figures",
      figure(`${today} of ${cap}`, "calls in 24 hours"),
      figure(number(total), "in 30 days"),
      figure(provider, "provider"),
    ),
    table(HEADERS, calls.map(row)),
  );
}

function row(call) {
  const tokens = (amount) => (call.tokens_estimated ? "≈ " : "") + number(amount ?? 0);
  const cost = call.estimated_cost_usd === null ? "–" : `$${call.estimated_cost_usd.toFixed(3)}`;
  const model = call.model || call.provider;
  return [
    day(call.day),
    call.purpose,
    model,
    call.calls,
    call.failed,
    tokens(call.input_tokens),
    tokens(call.output_tokens),
    cost,
  ];
}
