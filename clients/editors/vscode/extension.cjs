// Starts `volley lsp` for the bs scripts that VS Code opens.
const { workspace } = require('vscode');
const { LanguageClient } = require('vscode-languageclient/node');

/** @type {LanguageClient | undefined} */
let client;

exports.activate = () => {
  const [command, ...args] = workspace.getConfiguration('volley').get('command');
  client = new LanguageClient('volley', 'Volley', { command, args }, {
    documentSelector: [{ language: 'bs', scheme: 'file' }, { language: 'bs', scheme: 'untitled' }],
    synchronize: { fileEvents: workspace.createFileSystemWatcher('**/{*.bs,game.json}') },
  });
  return client.start();
};

exports.deactivate = () => client?.stop();
