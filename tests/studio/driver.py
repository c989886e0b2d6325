"""Using the studio's page as a person does."""

import re
import tomllib
from contextlib import ExitStack

from playwright.sync_api import expect

from benchmarks.studio import running_studio

SETTLED = re.compile("^(Up to date|Unsaved changes|Does not build)$")

# Quick to draw: a stick figure, at few frames.
PLAIN = """# My scene
[song]
bpm = 120
fps = 4
audio = "song.wav"

[actor.mia]
model = "mia.glb"   # the star
style = "bones"
yaw = 10  # a little to the right
span = [0, 8]
play = [[0, "Wave"], [4, "Dance"]]
"""


class Driver:
    def __init__(self, page, path, stack):
        self.page = page
        self.path = path
        self._server = stack.enter_context(ExitStack())

    def serve(self, given, port=0):
        self._server.close()
        self.address = self._server.enter_context(running_studio(given, port))

    def open(self, text=PLAIN):
        self.path.write_text(text, "utf-8")
        self.serve(self.path)
        self.page.goto(self.address)
        self.settle()
        return self.page

    def settle(self):
        expect(self.page.locator("#status")).to_have_text(SETTLED)
        self.page.evaluate("import('/web/editing.js').then(({ look }) => look())")
        expect(self.page.locator("#status")).to_have_text(SETTLED)

    def save(self):
        self.settle()
        self.page.keyboard.press("Control+s")
        expect(self.page.locator("#status")).to_have_text("Up to date")
        return tomllib.loads(self.path.read_text("utf-8"))

    def saved(self, actor="mia"):
        return self.save()["actor"][actor]

    def retype(self, old, new):
        text = self.path.read_text("utf-8")
        assert old in text
        self.path.write_text(text.replace(old, new), "utf-8")

    def picture(self):
        return self.page.evaluate("document.getElementById('screen').toDataURL()")

    def slider(self, name):
        return self.page.locator(f"[type=range][name='{name}']")

    def box(self, name):
        return self.page.locator(f"[type=number][name='{name}']")

    def slide(self, name, value):
        self.slider(name).fill(str(value))
        self.settle()

    def choose(self, name, value):
        self.page.select_option(f"select[name='{name}']", value)
        self.settle()

    def x_of(self, beat):
        """Where a beat is on the timeline, by the page's own scale."""
        percent = self.page.evaluate(
            """async (beat) => (await import('/web/zoom.js')).percentAt(
                (await import('/web/beats.js')).timeOfBeat(beat))""",
            beat,
        )
        ruler = self.page.locator("#ruler").bounding_box()
        return ruler["x"] + ruler["width"] * percent / 100

    def seek(self, beat):
        self.page.mouse.click(self.x_of(beat) + 1, middle(self.page.locator("#ruler"))[1])
        self.settle()

    def drag(self, locator, dx=0, dy=0, to=None):
        locator.scroll_into_view_if_needed()
        x, y = middle(locator)
        self.page.mouse.move(x, y)
        self.page.mouse.down()
        self.page.mouse.move(*(to or (x + dx, y + dy)), steps=4)
        self.page.mouse.up()
        self.page.wait_for_timeout(300)  # A drop asks the server before it edits.
        self.settle()

    def drag_beats(self, locator, beats):
        self.drag(locator, self.x_of(beats) - self.x_of(0))


def middle(locator):
    box = locator.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
