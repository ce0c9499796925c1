"""The ability family: one ability per person ties the knowledge states of all goals together.

`steps` names the situations in which a move is made, and `curves` gives their chances at each
ability. `evidence` turns trails into likelihoods, which `posterior` sums over states and abilities.
`times` scores the pace apart from all that. `parameters` is the file format, and `fitting` fills
it.
"""
