"""Fitting a norm to the scores of healthy people."""
