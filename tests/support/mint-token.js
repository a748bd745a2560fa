// Mints a join token as a studio's backend would, with nothing but the documented format.
import { createHmac, randomUUID } from 'node:crypto';

export const mintToken = (keyHex, claims) =>
  signClaims(keyHex, JSON.stringify({ ...claims, nonce: randomUUID() }));

export function signClaims(keyHex, claims) {
  const open = `v1.${Buffer.from(claims).toString('base64url')}`;
  const secret = createHmac('sha256', Buffer.from(keyHex, 'hex')).update(open).digest('base64url');
  return `${open}.${secret}`;
}
