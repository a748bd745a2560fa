check_programs += {'records/formats': [simulator_dep, host_dep]}
