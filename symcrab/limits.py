"""Sizes beyond which input is refused at once. The docs of each input list them."""

MAX_FILE_BYTES = 4 * 2**20
MAX_TABLE_ROWS = 20_000  # of measurements
MAX_TABLE_COLUMNS = 200  # any beyond are ignored
MAX_NESTING = 16  # of tables and arrays in one file
MAX_XML_DEPTH = 600  # MJCF nests a chain's bodies
MAX_XML_ELEMENTS = 200_000
MAX_EXTENDS = 16  # files in one chain of `extends`
MAX_BODIES = 5000  # after limbs are expanded
MAX_POINTS = 20_000
MAX_SCENARIOS = 1000
MAX_MOVES = 100  # of a sequence
MAX_MAGNITUDE = 1e30  # of any number in SI units, so that products of a few stay finite
MAX_NAME_LENGTH = 200
MAX_DERIVED_LINKS = 500  # limbs that share a kernel count once
MAX_DERIVED_POINTS = 2000
MAX_COUPLINGS = 25_000  # distinct entries of a symbolic mass matrix; a chain of 200 hinges has 20,100
MAX_CLOSED_TERMS = 5000
MAX_FORMULA_LINES = 200_000  # distinct parts of a user's SymPy expressions
MAX_USER_SPEEDS = 200  # of equations from SymPy, whose mass matrix is factored as a whole
MAX_RECORDED_VALUES = 500_000_000  # 4 GB
MAX_STEPS = 10**12
MAX_INCLUDED_BYTES = 64 * 2**20  # of all the files that an MJCF file includes
MAX_MESH_BYTES = 128 * 2**20
MAX_MESH_FACES = 3_000_000
MAX_SWEEP_RUNS = 10_000_000
MAX_GRID_NAMES = 24  # a dimension each, and HDF5 allows 32
