sdl = dependency('sdl2', version: '>= 2.0.20', required: get_option('desktop'), include_type: 'system')
spng = dependency('spng', version: '>= 0.7.0', required: get_option('desktop'), include_type: 'system')
have_desktop = sdl.found() and spng.found()
summary('volley-play (needs SDL2 and libspng)', have_desktop, bool_yn: true, section: 'Desktop')
if have_desktop
  desktop_parts = [view_dep, client_dep, sdl, spng]
  desktop_dep = declare_dependency(
    link_with: static_library(
      'desktop',
      'best_score.c',
      'buttons.c',
      'screen.c',
      'script_files.c',
      'script_keys.c',
      'script_play.c',
      'speaker.c',
      dependencies: desktop_parts,
    ),
    dependencies: desktop_parts,
  )
  executable('volley-play', 'main.c', program_sources, dependencies: desktop_dep, install: true)
endif
