"""Force and control laws: parameters as data, and formulas as short functions of SymPy symbols.

Models read the data, so a formula that needs SymPy's own functions imports them when it is called.
"""
