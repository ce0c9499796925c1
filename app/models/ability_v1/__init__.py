"""The ability prior: one ability per person ties the knowledge states of all goals together.

`steps` names the situations in which a move is made, `curves` gives their chances at each ability,
`goals` runs one goal's trails through the engine, and `model` and `posterior` sum over abilities.
"""
