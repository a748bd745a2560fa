# The packs that are built in. `starter` is what `volley new` writes.
packs = {
  'aurora': ['borealis.bs', 'common.bs', 'game.json', 'main.bs', 'warden.bs', 'waves.bs'],
  'embers': ['boss.bs', 'common.bs', 'game.json', 'grunts.bs', 'main.bs', 'swarm.bs'],
  'destroids': ['game.json', 'main.bs'],
  'starter': ['game.json', 'main.bs'],
}

pack_sources = {}
foreach name, members : packs
  paths = []
  foreach member : members
    paths += name / member
  endforeach
  pack_sources += {
    name: custom_target(
      input: paths,
      output: name + '.c',
      command: [embed, 'pack', name, '@INPUT@'],
      capture: true,
    ),
  }
endforeach
