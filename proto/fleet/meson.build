fleet_sources = files('lease.c', 'lifecycle.c', 'route.c')
