have_oracle = add_languages('cpp', native: false, required: false)
if have_oracle
  libbulletml = meson.get_compiler('cpp').find_library('bulletml', required: false)
  have_oracle = libbulletml.found()
endif
if have_oracle
  oracle_dep = declare_dependency(sources: files('oracle.cpp'), dependencies: libbulletml)
  check_programs += {'bulletml/import': [bulletml_dep, oracle_dep]}
else
  unavailable += {'bulletml/import': ['unit', 'a C++ compiler and libbulletml']}
endif
