desync_sources = files('experiment.c', 'finding.c', 'state_index.c', 'verdict.c')
