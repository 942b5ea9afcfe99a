"""One module per command, named as the command, with a function of that name.

Modules import what is slow inside the function, so that --help answers at once.
"""
