"""The paper's model: a uniform prior over knowledge states, and its four procedures."""
