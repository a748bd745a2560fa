// Mints a join token as a studio's backend would, with nothing but the documented format.
import { createHmac, randomUUID } from 'node:crypto';

export function mintToken(keyHex, { match, seat, player, expires }) {
  const claims = JSON.stringify({ match, seat, player, expires, nonce: randomUUID() });
  const open = `v1.${Buffer.from(claims).toString('base64url')}`;
  const secret = createHmac('sha256', Buffer.from(keyHex, 'hex')).update(open).digest('base64url');
  return `${open}.${secret}`;
}
