// JSON in which no integer is rounded: one that a number cannot hold is a bigint.

// While JSON's own functions work, such an integer is a string that starts with a NUL. Volley
// refuses that character in settings and data, so no real string is mistaken for one.
const STRING_OR_NUMBER = /"(?:[^"\\]|\\.)*"|-?\d[\d.eE+-]*/g;
const MARKED_INTEGER = /^"\\u0000(-?\d+)"$/;

/** A number if that is exact, and otherwise the bigint itself. @param {bigint} value */
export const toExact = (value) => (Number.isSafeInteger(Number(value)) ? Number(value) : value);

/** @param {string} text */
export function parseExact(text) {
  const marked = text.replace(STRING_OR_NUMBER, (token) =>
    (/^-?\d{16,}$/.test(token) ? `"\\u0000${token}"` : token));
  return JSON.parse(marked, (_, value) =>
    (typeof value === 'string' && value[0] === '\0' ? toExact(BigInt(value.slice(1))) : value));
}

/** @param {unknown} value @returns {string | undefined} */
export function stringifyExact(value) {
  const marked = JSON.stringify(value, (_, item) =>
    (typeof item === 'bigint' ? `\0${item}` : item));
  return marked?.replace(STRING_OR_NUMBER, (token) => token.replace(MARKED_INTEGER, '$1'));
}
