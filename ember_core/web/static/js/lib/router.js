// The address is the state: #/memories?kind=fact&w=<workspace>. So every view can be linked to.

const places = new Map();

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
  history.replaceState(history.state, "", href(now.path.join("/"), { ...now.params, ...params }));
}

/**
 * What this step of the browser's history needs to look the same after Back: how far it was scrolled,
 * how many rows it had loaded, an answer that cost a model call. Views keep what they like in it.
 */
export function place() {
  if (!history.state?.place) history.replaceState({ place: Math.random(), isFirst: !places.size }, "");
  if (!places.has(history.state.place)) places.set(history.state.place, {});
  return places.get(history.state.place);
}

/** Whether Back stays inside the page. */
export const canGoBack = () => history.state?.isFirst === false;

/** Draw the view again, in the same place. `detail` reaches it as `route.detail`. */
export function redraw(detail = {}) {
  dispatchEvent(new CustomEvent("redraw", { detail }));
}
