import { current, queryString } from "./router.js";

// The link's token moves out of the address into storage, which no other port can read. Writes need it.
const linked = new URLSearchParams(location.search).get("token");
if (linked) {
  localStorage.token = linked;
  history.replaceState(null, "", `/${location.hash}`);
}

class ApiError extends Error {
  constructor(message, status, changed) {
    super(message);
    Object.assign(this, { status, changed });
  }
}

export function get(path, params = {}) {
  return request(path, params, {});
}

export function post(path, body = {}, workspace = current().params.w) {
  const headers = { "Content-Type": "application/json", Authorization: `Bearer ${localStorage.token}` };
  return request(path, { workspace }, { method: "POST", headers, body: JSON.stringify(body) });
}

async function request(path, params, options) {
  const address = `/api/${path}${queryString({ workspace: current().params.w, ...params })}`;
  const response = await fetch(address, options).catch(() => {
    throw new ApiError("Ember is not answering. Start it again with `ember serve`.", 0);
  });
  const body = await response.json().catch(() => ({ error: response.statusText }));
  if (!response.ok) throw new ApiError(body.error, response.status, body.changed);
  return body;
}
