"""Retargeting: playing one skeleton's clips on another.

Throughout, "ours" is the character that will play a clip (the target), and "theirs" is the model
that the clip was made for (the source). A role is a humanoid bone's name in VRM, as "leftHand".
"""
