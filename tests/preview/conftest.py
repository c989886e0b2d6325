import pytest

from benchmarks.studio import CHROMIUM, browser_page
from rigcompile._preview.page import WEB


@pytest.fixture(scope="module")
def page():
    """An empty page that can import the player's modules."""
    if not CHROMIUM:
        pytest.skip("no Chromium or Chrome is on the PATH")

    def answer(route):
        if name := route.request.url.rpartition("/")[2]:
            route.fulfill(path=WEB / name, content_type="text/javascript")
        else:
            route.fulfill(body="", content_type="text/html")

    with browser_page() as page:
        page.route("**/*", answer)  # Modules need an origin, but no request leaves the browser.
        page.goto("http://player.invalid/")
        yield page
