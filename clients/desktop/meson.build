sdl = dependency('sdl2', version: '>= 2.0.20', required: get_option('desktop'), include_type: 'system')
if sdl.found()
  executable(
    'volley-play',
    'buttons.c',
    'main.c',
    'screen.c',
    'speaker.c',
    program_sources,
    dependencies: [view_dep, client_dep, sdl],
    install: true,
  )
endif
