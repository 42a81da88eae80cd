/** Where and how a command is about to run. */
export interface Options {
  /** Where it starts. The default is this process's directory. With `fileSystem`, only an absolute one is known. */
  cwd?: string | undefined;
  /**
   * The shell's whole environment: a name that is absent is unset. Without it, an absent name is unknown,
   * and values come from `process.env`, or with `fileSystem` from nowhere.
   */
  env?: Readonly<Record<string, string | undefined>> | undefined;
  /** `bash` (default) is plain `bash -c`. `user` is bash or zsh, with unknown options from its rc files. */
  shell?: "bash" | "user" | undefined;
  /** Whose standard programs are installed. The default is `gnu` on Linux, and elsewhere `any`, which covers both. */
  userland?: "gnu" | "bsd" | "any" | undefined;
  /** The text of a `rules.toml`. The default is the user's own, or with `fileSystem` none. */
  rules?: string | undefined;
  /** The files to analyze against, in place of this machine's. */
  fileSystem?: FileSystem | undefined;
}

/** `special` is a FIFO, a socket or a device. */
export type FileKind = "file" | "dir" | "symlink" | "special";

/**
 * The questions that an analysis asks, all synchronous. Paths are absolute.
 *
 * For a path that does not exist, return `undefined` or throw an error whose `code` is `ENOENT`.
 * Any other error means that the entry cannot be seen, and what depends on it is unknown.
 */
export interface FileSystem<Path = string> {
  /** A symlink there is not followed. */
  kind(path: Path): FileKind | undefined;
  /** The target, as it is written. */
  readLink(path: Path): Path | undefined;
  /** Names with their kinds, in any order. It may stop after `limit` of them. */
  readDir(path: Path, limit: number): Iterable<readonly [Path, FileKind]> | undefined;
  /** It may stop after `limit` bytes. */
  read(path: Path, limit: number): string | Uint8Array | undefined;
  /** In nanoseconds since 1970. Without it, no target of make's is taken to be up to date. */
  modified?(path: Path): bigint | undefined;
}

/** Start and end, as offsets into the command's UTF-8 bytes. `split` cuts a string there. */
export type Span = [start: number, end: number];

/** The same as the binary's JSON. */
export interface Analysis {
  version: 1;
  /** If true, every path that the command can change is in `files`, or at or below one of `dirs`. */
  complete: boolean;
  /** Single entries: a file, a symlink, or a directory's own existence and mode. */
  files: string[];
  /** Whole trees. */
  dirs: string[];
  /** Which part of the command does what, and where. */
  effects: Effect[];
  /** The parts that were not understood. Everything else is still listed. */
  unknown: Unknown[];
}

export interface Effect {
  path: string;
  op: "write" | "delete" | "metadata";
  /** `children` are those that match `pattern`. `worktree` is what git tracks or does not ignore. */
  scope: "entry" | "tree" | "children" | "worktree";
  /** A glob for one name. */
  pattern?: string;
  /** The program or the redirection operator. */
  by: string;
  span: Span;
}

export interface Unknown {
  reason: "program" | "value" | "code" | "syntax" | "limit";
  /** For a person. */
  message: string;
  span: Span;
  /** Where that part runs, if that is known. */
  cwd: string | null;
}
