// The list of a server's open matches.

const REFRESH_MS = 2000;

/** @param {string} label @param {() => void} action */
export function button(label, action) {
  return Object.assign(document.createElement('button'), { textContent: label, onclick: action });
}

/**
 * Keeps the list current while it can be seen.
 * @param {HTMLElement} list @param {URL} server
 * @param {(name: string, spectate: boolean) => void} join
 */
export function listMatches(list, server, join) {
  let shown = '';

  /** @param {{ name: string, players: number }} match */
  function row({ name, players }) {
    const item = document.createElement('li');
    const textContent = `${name} (${players} of 2)`;
    item.append(Object.assign(document.createElement('span'), { textContent }));
    if (players < 2) item.append(button('Join', () => join(name, false)));
    item.append(button('Watch', () => join(name, true)));
    return item;
  }

  async function refresh() {
    if (list.offsetParent === null) return;
    try {
      /** @type {{ matches: { name: string, players: number }[] }} */
      const { matches } = await (await fetch(new URL('matches', server))).json();
      const now = JSON.stringify(matches, ['name', 'players']);
      if (now !== shown) list.replaceChildren(...matches.map(row));
      shown = now;
    } catch {
      clearInterval(timer);
      list.textContent = 'No server answers here. Add ?server=https://HOST/ to the address.';
    }
  }

  const timer = setInterval(refresh, REFRESH_MS);
  refresh();
}
