# This folder of the build is laid out as share/volley/web is, so a server can serve either.
web_build_dir = meson.current_build_dir()
web_install_dir = get_option('datadir') / 'volley/web'
copy = [find_program('cp'), '@INPUT@', '@OUTPUT@']

subdir('pkg')
