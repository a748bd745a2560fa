// The least of an editor: speaks the Language Server Protocol to a real `volley lsp`.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { pathToFileURL } from 'node:url';

import { VOLLEY } from '../support/processes.js';

export const uriOf = (path) => (path.startsWith('/') ? pathToFileURL(path).href : path);

/** JavaScript's strings are UTF-16, as the protocol's columns are. */
export function positionOf(text, index) {
  const lines = text.slice(0, index).split(/\r\n|\r|\n/);
  return { line: lines.length - 1, character: lines.at(-1).length };
}

export function textIn(text, { start, end }) {
  assert.equal(start.line, end.line);
  return text.split(/\r\n|\r|\n/)[start.line].slice(start.character, end.character);
}

export class Client {
  /** The latest for each URI. */
  diagnostics = new Map();
  /** Whatever else the server said that was no answer to a request. */
  remarks = [];
  #waiting = new Map();
  #received = Buffer.alloc(0);
  #opened = new Set();
  #nextId = 1;

  constructor(...args) {
    this.child = spawn(VOLLEY, ['lsp', ...args]);
    let stderr = '';
    this.child.stderr.on('data', (text) => (stderr += text));
    this.child.stdin.on('error', () => {});
    this.child.stdout.on('data', (bytes) => this.#receive(bytes));
    this.ended = once(this.child, 'close').then(([status]) => {
      for (const answer of this.#waiting.values()) answer({ error: `it ended: ${stderr}` });
      return { status, stderr };
    });
  }

  #receive(bytes) {
    this.#received = Buffer.concat([this.#received, bytes]);
    for (let end; (end = this.#received.indexOf('\r\n\r\n')) >= 0; ) {
      const [, size] = this.#received.subarray(0, end).toString().match(/^Content-Length: (\d+)$/);
      const body = this.#received.subarray(end + 4, end + 4 + Number(size));
      if (body.length < Number(size)) return;
      this.#received = this.#received.subarray(end + 4 + body.length);
      this.#handle(JSON.parse(new TextDecoder('utf-8', { fatal: true }).decode(body)));
    }
  }

  #handle(message) {
    if (message.method === 'textDocument/publishDiagnostics') {
      this.diagnostics.set(message.params.uri, message.params.diagnostics);
    } else if (this.#waiting.has(message.id)) {
      this.#waiting.get(message.id)(message);
    } else {
      this.remarks.push(message);
    }
  }

  sendText(body) {
    this.child.stdin.write(`Content-Length: ${Buffer.byteLength(body)}\r\n\r\n${body}`);
  }

  notify(method, params) {
    this.sendText(JSON.stringify({ jsonrpc: '2.0', method, params }));
  }

  /** Gives the whole response. */
  call(method, params) {
    const id = this.#nextId++;
    this.sendText(JSON.stringify({ jsonrpc: '2.0', id, method, params }));
    return new Promise((answer) => this.#waiting.set(id, answer));
  }

  async request(method, params) {
    const { result, error } = await this.call(method, params);
    assert.equal(error, undefined);
    return result;
  }

  /** The server answers in order, so all that came before has then been done. */
  settle() {
    return this.call('$/unknown');
  }

  /** Opens or replaces a document, and gives its diagnostics. */
  async write(path, text) {
    const uri = uriOf(path);
    if (this.#opened.has(uri)) {
      this.notify('textDocument/didChange', { textDocument: { uri }, contentChanges: [{ text }] });
    } else {
      this.notify('textDocument/didOpen', { textDocument: { uri, languageId: 'bs', text } });
    }
    this.#opened.add(uri);
    await this.settle();
    return this.diagnostics.get(uri);
  }

  /** Writes `marked`, and asks about the place of its `|`. */
  async ask(method, path, marked) {
    await this.write(path, marked.replace('|', ''));
    const position = positionOf(marked, marked.indexOf('|'));
    return this.request(`textDocument/${method}`, { textDocument: { uri: uriOf(path) }, position });
  }

  async stop() {
    await this.call('shutdown');
    this.notify('exit');
    this.child.stdin.end();
    assert.deepEqual(await this.ended, { status: 0, stderr: '' });
  }
}
