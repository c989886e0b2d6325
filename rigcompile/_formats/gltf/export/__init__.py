"""Writing a model of any format as a new .glb, through pygltflib."""
