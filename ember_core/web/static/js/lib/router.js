// The address is the state: #/memories?kind=fact&w=<workspace>. So every view can be linked to.

export function current() {
  const [path, query] = location.hash.replace(/^#\/?/, "").split(/\?(.*)/s);
  return { path: path.split("/").filter(Boolean), params: Object.fromEntries(new URLSearchParams(query)) };
}

export function queryString(params) {
  const given = Object.entries(params).filter(([, value]) => value != null && value !== "");
  return given.length ? `?${new URLSearchParams(given)}` : "";
}

/** An address in the current workspace. */
export function href(path, params = {}) {
  return `#/${path}${queryString({ w: current().params.w, ...params })}`;
}

export function go(path, params) {
  location.hash = href(path, params);
}

/** Keep a view's filters in the address, without drawing it again. */
export function remember(params) {
  const now = current();
  history.replaceState(null, "", href(now.path.join("/"), { ...now.params, ...params }));
}

/** Draw the view again. `detail` reaches it as `route.detail`. */
export function redraw(detail = {}) {
  dispatchEvent(new CustomEvent("redraw", { detail }));
}
