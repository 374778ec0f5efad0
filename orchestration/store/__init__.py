"""How runs' rows are read and written. It knows no model by name, so the models may use it.

`session` opens transactions, and holds back their writes until the commit. `rows` is what actions read and write
with, and `sql` compiles and runs the statements.
"""
