// Prints figures as rows of a Markdown table.
export const row = (...cells) => console.log(`| ${cells.join(' | ')} |`);
export const us = (time) => `${time.toFixed(1)} µs`;
export const times = (a, b) => (a / b).toFixed(2);
