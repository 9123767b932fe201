"""experiments.yaml -> papermill -> runs/index.html.

plan     reads and checks the file          inputs   what a run depends on
runner   runs what is stale                 store    the output folder
execute  one notebook through papermill     kernel, forkserver   its clean kernel
page     a notebook as HTML                 report, chart        results.csv and index.html
"""
