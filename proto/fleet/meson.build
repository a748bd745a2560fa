fleet_sources = files('lease.c', 'ownership.c', 'route.c')
