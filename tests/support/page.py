"""Using the page in a browser."""

from contextlib import contextmanager


def click(place, name):
    place.get_by_role("button", name=name, exact=True).click()


def press(page, keys):
    for key in keys:
        page.keyboard.press(key)


@contextmanager
def held(page, route, method="POST"):
    """Keeps the page's requests for a route from the server until the block ends."""
    waiting, holding = [], True

    def hold(call):
        waiting.append(call) if holding and call.request.method == method else call.continue_()

    page.route(f"**/api/{route}", hold)
    yield
    holding = False
    for call in waiting:
        call.continue_()


def slow_down(page, milliseconds):
    """Every answer of the API reaches the page this much later."""
    page.add_init_script(
        "{ const real = fetch; window.fetch = async (...call) => { const answer = await real(...call);"
        f" await new Promise((done) => setTimeout(done, {milliseconds})); return answer; }} }}"
    )
