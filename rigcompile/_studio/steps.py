"""What one action of the user does to a scene, and how it is taken back."""

from collections.abc import Iterable
from dataclasses import dataclass

from rigcompile._scene.toml import Tree, parse_toml
from rigcompile._studio.operations import Edit, Operation, describe, edited, fit, inverse, locate
from rigcompile._studio.toml_editing import edit_text


@dataclass(frozen=True)
class Step:
    """Operations that are done and undone together."""

    forward: tuple[Operation, ...]
    backward: tuple[Operation, ...]

    @property
    def reverse(self) -> "Step":
        """The step that undoes it."""
        return Step(self.backward, self.forward)

    def apply(self, text: str) -> str:
        """Make the step in some version of the scene, or raise `MisfitError`."""
        for operation in self.forward:
            text = edit_text(text, fit(operation, parse_toml(text)))
        return text


def joined(steps: Iterable[Step]) -> Step:
    """Make one step of several."""
    forward: tuple[Operation, ...] = ()
    backward: tuple[Operation, ...] = ()
    for step in steps:
        forward += step.forward
        backward = step.backward + backward
    return Step(forward, backward)


def take_step(edits: Iterable[Edit], seen: Tree, text: str) -> tuple[Step, str]:
    """Make some edits, one after another, and give their step and the new text.

    Args:
        edits: What the user did.
        seen: The scene that they did it to, which the edits' paths count items in.
        text: The scene as it is by now.
    """
    steps = []
    tree = parse_toml(text)
    for edit in edits:
        meant = describe(edit, seen)
        seen = edited(seen, locate(meant, seen))

        forward = describe(locate(meant, tree), tree)
        if forward.was != forward.value:
            located = locate(forward, tree)
            undoing = inverse(located, tree)
            text = edit_text(text, located)
            tree = parse_toml(text)
            steps.append(Step((forward,), (describe(undoing, tree),)))
    return joined(steps), text
