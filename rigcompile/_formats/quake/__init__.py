"""The model formats of Quake's family: Quake 2 MD2 and GoldSrc MDL."""
