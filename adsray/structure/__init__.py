"""Structuring: an ad's features become scenes and their tags.

`config` holds the settings and imports no torch. `structurer` is the way in.
"""
