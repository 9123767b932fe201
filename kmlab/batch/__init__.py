"""experiments.yaml -> papermill -> runs/index.html. Start reading at `runner`.

plan, notebook, run     check the file, expand its grids, and find what each run depends on
job, remote             a run as bytes in and bytes out, here or on a Dask cluster
execute                 one notebook through papermill
kernel, forkserver      clean kernels, quickly
store, report, chart    the output folder, results.csv and index.html
"""
