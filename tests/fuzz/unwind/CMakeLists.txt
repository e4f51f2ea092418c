cairn_fuzzers(cairn_unwind)
