"""experiments.yaml -> papermill -> runs/index.html. Start reading at `runner`.

plan, notebook, run     check the file and expand its grids
lab, workspace          the files around the notebooks, and each run's private copy of them
watch, stamps           what a run reads, and whether that has changed since
job, remote             a run as bytes in and bytes out, here or on a Dask cluster
execute                 one notebook through papermill
kernel, forkserver      clean kernels, quickly
store, report, chart    the output folder, results.csv and index.html
"""
