"""Release 1.0.0's ability model, which is superseded and can be neither fitted nor simulated.

It stays so that a test begun under it can finish, and so that its protocol files still open.
`steps` names the situations in which a move is made, `curves` gives their chances at each ability,
`goals` runs one goal's trails through the engine, and `model` sums over the abilities of `grid`.
"""
