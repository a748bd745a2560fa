sdl = dependency('sdl2', version: '>= 2.0.20', required: get_option('desktop'), include_type: 'system')
summary('volley-play (needs SDL2)', sdl.found(), bool_yn: true, section: 'Desktop')
if sdl.found()
  desktop_parts = [view_dep, client_dep, sdl]
  desktop_dep = declare_dependency(
    link_with: static_library(
      'desktop',
      'best_score.c',
      'buttons.c',
      'screen.c',
      'speaker.c',
      dependencies: desktop_parts,
    ),
    dependencies: desktop_parts,
  )
  executable('volley-play', 'main.c', program_sources, dependencies: desktop_dep, install: true)
endif
