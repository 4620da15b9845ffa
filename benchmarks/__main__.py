"""Time svmlib beside its peers, and print the results as Markdown tables.

Set SVMLIB_DATA to a folder of LIBSVM data sets, and run nothing else meanwhile.
"""

import argparse
import os
import warnings

from benchmarks import large, linear, scaling, small, tuning

SECTIONS = {
    "large": large.fits_and_predictions,
    "small": small.fits_and_one_row,
    "little": small.with_little_to_save,
    "probability": tuning.probabilities,
    "search": tuning.searches,
    "linear": linear.fits,
    "kernels": small.composite_and_string_kernels,
    "startup": scaling.startup,
    "growth": scaling.growth,
    "tiles": scaling.tiles,
}

parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
parser.add_argument("sections", nargs="*", help=f"any of {', '.join(SECTIONS)}; all by default")
parser.add_argument("--only", default="", help="run only the cases whose data's name contains this")
arguments = parser.parse_args()
if unknown := set(arguments.sections) - set(SECTIONS):
    parser.error(f"no such section: {', '.join(sorted(unknown))}")
if "SVMLIB_DATA" not in os.environ:
    parser.error("set SVMLIB_DATA to a folder of LIBSVM data sets")
warnings.simplefilter("ignore")  # the peers' warnings; convergence is recomputed instead
for name in arguments.sections or SECTIONS:
    SECTIONS[name](arguments.only)
