# One row a target: NAME.c, what it links, and the files that seed it, as globs from the project's
# root. Whatever is in seeds/NAME/ seeds it too. `./run fuzz` builds and runs them.
fuzz_targets = [
  ['config', [host_dep], []],
  ['source', [bs_dep], ['tests/targets/*.bs', 'tests/vm/scripts/*.bs', 'sim/packs/*/*.bs']],
  ['snapshot', [bs_dep], ['tests/fixtures/snapshot-1.bin']],
  ['pack', [simulator_dep], ['sim/packs/*/game.json']],
  ['messages', [simulator_dep], []],
  ['replay', [host_dep, shooter_dep], ['tests/fixtures/*/match.vrp', 'tests/fixtures/*.jsonl', 'tests/fixtures/shop-*']],
  ['bundle', [host_dep, shooter_dep], ['tests/fixtures/*/client.evidence']],
  ['token', [host_dep], []],
  ['bulletml', [bulletml_dep], ['tests/bulletml/*.xml']],
  ['wasm', [cli_dep], []],
  ['sandbox', [sandbox_dep], []],
]
if has_server
  fuzz_targets += [['http', [server_dep], []], ['websocket', [server_dep], []]]
endif

fuzz_list = []
fuzz_programs = []
foreach row : fuzz_targets
  fuzz_list += ' '.join([row[0]] + row[2])
  if get_option('fuzz')
    fuzz_programs += executable(
      'fuzz-' + row[0],
      row[0] + '.c',
      c_args: '-Wno-missing-prototypes',
      link_args: '-fsanitize=fuzzer',
      dependencies: row[1],
    )
  else
    # Compiled all the same, so that a target cannot rot and the linters see it.
    static_library('fuzz-' + row[0], row[0] + '.c', c_args: '-Wno-missing-prototypes', dependencies: row[1])
  endif
endforeach

if get_option('fuzz')
  run_target('fuzz', command: [files('fuzz.sh'), fuzz_list], depends: fuzz_programs)
endif
