// The bundler imports these files as their text.
declare module '*.bs' {
  const text: string;
  export default text;
}
declare module '*.md' {
  const text: string;
  export default text;
}
