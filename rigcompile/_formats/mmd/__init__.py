"""MikuMikuDance's models (PMX, PMD) and motions (VMD, VPD). Start with `reader`."""
