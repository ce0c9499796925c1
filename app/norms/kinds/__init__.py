"""The kinds of norm. Each says where a score lies among people like the one who made it.

These modules say `scipy.special.ndtr` in full. SciPy then loads that part at its first use, and
not while the server starts.
"""
