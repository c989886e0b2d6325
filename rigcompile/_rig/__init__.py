"""A character as plain data, with sampling and forward kinematics. Start with `model.Model`.

A frame is made in four steps, each on a whole batch of frames:

    pose = model.evaluate(clip, times)            # local transforms and morph weights
    world = model.skeleton.world(pose)            # joint matrices in model space
    palette = model.mesh.vertices.palette(world)  # skinning matrices
    deformer(palette, pose.morphs)                # vertex positions: see `_deform`

Shapes use these letters:

    F  frames       J  joints (every node of the file)    M  morph targets
    V  vertices     K  influences on a vertex, or keys    B  bindings
    T  triangles    L  lines                              P  parts

Axes are glTF's, quaternions xyzw, angles radians and times seconds.
"""
