# What `kmlab run` runs. A grid makes one run for each combination of its values.
# A notebook's parameters are in its first code cell; paths are relative to this file.
# To use your own points, add `data_path: my_points.csv` to an experiment's parameters.
experiments:
  four_clusters:
    description: Tutorial 1, from six random starts.
    notebook: notebooks/01_four_clusters.ipynb
    parameters: {k: 4}
    grid: {seed: [0, 1, 2, 3, 4, 5]}

  uniform_3d:
    description: Tutorial 2, started from the first k rows. The tutorial has k = 3.
    notebook: notebooks/02_uniform_3d.ipynb
    grid: {k: [2, 3, 4]}

  k_sweep:
    description: Tutorial 1's points at each k that it tries.
    notebook: notebooks/03_k_sweep.ipynb
    parameters: {seed: 0}
    grid: {k: [3, 4, 5, 6]}

  error_rate:
    description: Four batches of the tutorial's 50 runs, each beside the rate over 10,000.
    notebook: notebooks/04_error_rate.ipynb
    parameters: {k: 4, runs: 50}
    grid: {seed: [0, 1, 2, 3]}

  playground:
    description: A stuck run, its rescue, and the map of where a start leads.
    notebook: notebooks/05_playground.ipynb

  limits:
    description: Agreement with the true groups (1 is perfect) as shapes and outliers get worse, and with each remedy.
    notebook: notebooks/06_limits.ipynb
    grid: {severity: [0, 0.5, 1]}

  your_data:
    description: The segments of a small table of shoppers.
    notebook: notebooks/07_your_data.ipynb

  proof:
    description: How near to the best tutorial 1's clustering is proved to be.
    notebook: notebooks/08_proof.ipynb

  pictures:
    description: A photograph in eight colours, and handwritten digits in ten clusters.
    notebook: notebooks/09_pictures.ipynb

  exercises:
    description: Ten exercises, unanswered, with their worked solutions.
    notebook: notebooks/10_exercises.ipynb
