// Stands in for the types of highlight.js, which would bring the DOM's globals into all of src/.
export type LanguageFn = (highlighter: never) => object;

declare const grammar: LanguageFn;
export default grammar;
