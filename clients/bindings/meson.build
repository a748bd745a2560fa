# Engines compile these themselves, so they are installed as source.
foreach folder : ['csharp', 'love', 'sample']
  install_subdir(folder, install_dir: get_option('datadir') / 'volley/bindings')
endforeach
