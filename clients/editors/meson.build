editors_install_dir = get_option('datadir') / 'volley/editors'

install_data('neovim/volley.lua', install_dir: editors_install_dir / 'neovim')
install_data(
  'vscode/bs.tmLanguage.json',
  'vscode/extension.cjs',
  'vscode/language-configuration.json',
  'vscode/package.json',
  install_dir: editors_install_dir / 'vscode',
)
