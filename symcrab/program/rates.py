"""The rate of a named value along a motion, written line by line so that no expression grows."""

from __future__ import annotations

from collections.abc import Mapping

import sympy as sp

from symcrab.program.chain_rule import rule_of
from symcrab.program.writer import Section, Writer


class Rates:
    """Differentiates what a writer has named. `seeds` are the rates of its inputs; all other inputs hold still.

    Its lines may read any that the writer has, or only those of the section `beside`.
    """

    def __init__(self, writer: Writer, seeds: Mapping[sp.Symbol, sp.Expr], beside: Section | None = None) -> None:
        self._writer = writer
        self._rates = dict(seeds)
        # The rate of a sine is a cosine that has a name already.
        named = ((line.target, line.value) for line in beside.lines) if beside else writer.definitions.items()
        self._calls = {value: symbol for symbol, value in named if value.is_Function}

    def __call__(self, value: sp.Expr) -> sp.Expr:
        waiting = self._unknown(value)
        while waiting:
            symbol = waiting[-1]
            definition = self._writer.definitions[symbol]
            if symbol not in self._rates and (unknown := self._unknown(definition)):
                waiting += unknown
            elif waiting.pop() not in self._rates:
                self._rates[symbol] = self._writer.name(f"{symbol.name}_dot", self._of(definition))
        return self._of(value)

    def _unknown(self, value: sp.Expr) -> list[sp.Symbol]:
        named = (each for each in value.free_symbols if each not in self._rates and each in self._writer.definitions)
        return sorted(named, key=str)

    def _of(self, value: sp.Expr) -> sp.Expr:
        if all(self._rates.get(each, 0) == 0 for each in value.free_symbols):
            return sp.S.Zero
        return rule_of(value, lambda factor: self._calls.get(factor, factor))(self._rates)
