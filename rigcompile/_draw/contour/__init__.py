"""The `contour` style: the lines that an artist would draw.

It works on rendered images, so open, double-sided and intersecting meshes are no special case.
`style` runs these steps in order, and docs/drawing.md shows what comes of them.

1. **Analyse** the figure, once (`surface`): its colours, and where the eyes and the mouth are.
   `facial_features` takes those from the rig's `landmarks`, or the `patches` of a `portrait`.
   Then, for each of its `looks`, the `valleys` in `views` of it at rest become `curves` on the
   surface: `painted_lines`, and the `face_lines` of the `eyes` and the `mouth`.
2. **Sketch** each pose alone (`sketch`). It is rendered into a depth buffer, in which every stroke
   that might be drawn (`candidates`) is found as a chain of points (`chains`): `tracing` walks
   round its outline, and the curves are added, or `marks` for a face that is too small for its own
   lines. `saliency` rates each inner pixel by the occlusion, border or crease there, and `tracing`
   follows those pixels into strokes. Then `crowding` cuts a stroke where it runs along a better
   one, and the points are located on the model (`sketches`).
3. **Select** which stretches of the inner strokes get ink (`selection`). So that lines do not
   flicker, `hysteresis` favours what the frames around also ink, and `correspondence` finds the
   same spot of the model in those frames.
4. **Simplify** (`simplify`): give up corners and strokes, cheapest first, until the `allowance`
   holds. `snapping` then moves the remaining corners to the best nodes of the back end's lattice.
   Both measure their error with `polylines`.

Here a *face* is a triangle, unless it has eyes and a mouth. The *saliency* of a point is how much a
line through it would tell the viewer: 1 for a full occlusion.
"""
