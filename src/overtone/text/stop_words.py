"""English function words. Those that bear on sentiment (not, but, very, too) are not among them."""

_WORDS = """a about above after again all also am an and any are as at be because been before being
below between both by can could did do does doing down during each few for from further had has have
having he her here hers herself him himself his how i if in into is it it's its itself just me my
myself now of off on once or other our ours ourselves out over own same she some such than that the
their theirs them themselves then there these they this those through to under until up was we were
what when where which while who whom why will with you your yours yourself yourselves"""
STOP_WORDS = tuple(_WORDS.split())
