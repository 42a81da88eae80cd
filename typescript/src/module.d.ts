declare module "bashpaths-engine" {
  /** The WebAssembly module, in base 64. */
  const encoded: string;
  export default encoded;
}
