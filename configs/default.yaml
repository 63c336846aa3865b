# The default preset changes nothing: its values stand beside the parts that they configure.
# `adsray config` prints them all.
{}
