desync_sources = files('finding.c', 'state_index.c')
