# The tests compile these themselves, with their own flags. Here the linters learn of them.
executable('awkward', 'awkward.c', build_by_default: false)
executable('workload', 'workload.c', build_by_default: false)
