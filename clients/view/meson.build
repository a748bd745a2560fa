# The view uses only the installed headers, as a studio's client would.
view_parts = [shooter_dep, proto_dep]
view_lib = static_library(
  'view',
  'atlas.c',
  'canvas.c',
  'controls.c',
  'field.c',
  'font.c',
  'game_client.c',
  'panel.c',
  'playback.c',
  'script_controls.c',
  'script_view.c',
  'sound.c',
  'sparks.c',
  'view.c',
  dependencies: view_parts,
)
view_dep = declare_dependency(link_with: view_lib, dependencies: view_parts)
