/// <reference types="handlebars" />

// Only the parser of Handlebars is used, and its package declares no types for that file.
declare module 'handlebars/dist/cjs/handlebars/compiler/base.js' {
  export function parse(text: string): hbs.AST.Program;
}
