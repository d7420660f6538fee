# The tests compile it themselves, with their own flags. Here the linters learn of it.
executable('workload', 'workload.c', build_by_default: false)
