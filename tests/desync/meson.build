check_programs += {'desync/faults': [simulator_dep]}
