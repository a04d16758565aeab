"""Prints the median time of a unary call, in milliseconds."""

import statistics
import sys
import timeit

from meshbench import Workbench

with Workbench.attach() as wb:
    print(1000 * statistics.median(timeit.repeat(wb.nodes[sys.argv[1]].state, number=1, repeat=500)))
