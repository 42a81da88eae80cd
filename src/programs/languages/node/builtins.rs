//! What Node provides, as far as it is known to be safe.

use super::files;
use super::machine::Machine;
use super::value::{Shape, Value};
use crate::programs::framework::common::parse_tree::Node;
use crate::programs::framework::common::words::is_among;
use crate::value::Text;

const MODULES: &str = "assert crypto fs os path process url util zlib";

/// These only look at their arguments and give a primitive.
const INSPECTING: &str = "String Number Boolean BigInt parseInt parseFloat isNaN isFinite atob btoa
    encodeURI encodeURIComponent decodeURI decodeURIComponent console.log console.error console.warn
    console.info console.debug console.table console.dir console.time console.timeEnd Array.isArray
    Number.isInteger Number.isFinite Number.isNaN Number.parseInt Number.parseFloat Math.abs Math.ceil
    Math.floor Math.log Math.log2 Math.log10 Math.max Math.min Math.pow Math.random Math.round
    Math.sign Math.sqrt Math.trunc Math.exp Math.sin Math.cos Math.hypot String.fromCharCode
    String.fromCodePoint Date.parse Date.UTC Buffer.byteLength Buffer.isBuffer Object.hasOwn Object.is
    performance.now process.exit process.uptime os.platform os.arch os.hostname os.type os.release
    os.totalmem os.freemem os.tmpdir path.relative path.extname path.isAbsolute crypto.randomUUID
    url.fileURLToPath util.isDeepStrictEqual";

/// These call none of their arguments, but may keep them.
const MAKING: &str = "Array Array.of Map Set WeakMap WeakSet Date RegExp Error TypeError RangeError
    URL URLSearchParams TextEncoder TextDecoder Uint8Array Buffer.from Buffer.alloc Buffer.concat
    Object.keys Object.values Object.entries Object.freeze structuredClone Promise.all
    Promise.resolve clearTimeout path.parse os.cpus process.memoryUsage util.inspect util.format
    assert assert.ok assert.equal assert.strictEqual assert.deepEqual assert.deepStrictEqual
    assert.match crypto.createHash crypto.createHmac crypto.randomBytes zlib.gzipSync
    zlib.gunzipSync zlib.deflateSync zlib.inflateSync zlib.brotliCompressSync
    zlib.brotliDecompressSync";

/// These may call any of their arguments, or store it under any key.
const CALLING: &str = "Promise Object.assign Object.fromEntries";

/// These may call their second argument.
const CALLING_SECOND: &str = "JSON.parse JSON.stringify Array.from process.stdout.write
    process.stderr.write process.stdin.on process.stdin.once";

const DATA: &str = "NaN Infinity Math.PI Math.E Number.MAX_SAFE_INTEGER Number.EPSILON os.EOL
    process.version process.versions process.platform process.arch process.pid process.execPath
    process.stdout.isTTY process.stdout.columns process.stdin.isTTY process.stdin.fd";

/// Whether it is harmless in the hands of code that is not followed.
pub(super) fn may_be_passed(name: &str) -> bool {
    is_among(name, INSPECTING) || name == "JSON.parse"
}

impl<'t> Machine<'t, '_, '_> {
    pub fn global(&mut self, name: &str) -> Value {
        match (name, &self.script.file) {
            ("__filename", Some(file)) => Value::string(file),
            ("__dirname", Some(file)) => Value::string(file.dirname()),
            _ if is_among(name, DATA) => Value::Primitive,
            _ => Value::builtin(name),
        }
    }

    pub fn builtin_module(&mut self, name: &Value) -> Value {
        let Some(name) = name.as_str() else {
            return self.refuse("a module that is only known at run time");
        };
        match name.strip_prefix("node:").unwrap_or(name) {
            "fs/promises" => Value::builtin("fs.promises"),
            "assert/strict" => Value::builtin("assert"),
            name if is_among(name, MODULES) => Value::builtin(name),
            _ => self.refuse(&format!("the module {name}")),
        }
    }

    pub fn builtin_member(&mut self, owner: &str, key: &Value, site: Node<'t>) -> Value {
        let key = key.as_str();
        if owner == "process.env" {
            let value = key.map_or(Some(Text::any()), |name| self.call.env(name));
            // One that is wholly unknown may also be unset.
            let string = |text: Text| {
                if text.least_len() == 0 && !text.is_empty() {
                    Value::Primitive
                } else {
                    text_from_outside(text)
                }
            };
            // Other names may be inherited methods.
            let is_variable = key.is_some_and(|name| !name.contains(char::is_lowercase));
            return value.map_or(if is_variable { Value::Undefined } else { Value::Plain }, string);
        }
        let Some(key) = key.filter(|key| !key.contains(['.', ' '])) else {
            return self.refuse(&format!("a computed property of {owner}"));
        };
        let name = format!("{owner}.{key}");
        match name.as_str() {
            "process.argv" => {
                // Every mention is the same array, so they share the program as their site.
                let Some(argv) = self.script.argv.clone() else { return Value::Own };
                self.collection(
                    site.root(),
                    Shape::Array,
                    argv.into_iter().map(text_from_outside).collect(),
                )
            }
            "path.sep" => Value::string("/"),
            "path.posix" | "fs.default" | "path.default" => Value::builtin(owner),
            _ if is_among(&name, DATA) || is_among(owner, "fs.constants zlib.constants") => {
                Value::Plain
            }
            _ => Value::builtin(&name),
        }
    }

    pub fn call_builtin(&mut self, site: Node<'t>, name: &str, args: Option<&[Value]>) -> Value {
        if let Some(result) = args.and_then(|args| self.followed_call(site, name, args)) {
            return result;
        }
        let unknown = [Value::Plain, Value::Plain, Value::Plain];
        let args = args.unwrap_or(&unknown);
        if let Some(function) = name.strip_prefix("fs.") {
            return self.call_fs(site, function, args);
        }
        if is_among(name, INSPECTING) || files::PATH_FUNCTIONS.contains(&name) {
            args.iter().for_each(|arg| self.inspect(arg));
            return Value::Primitive;
        }
        let called = match name {
            "setTimeout" | "setImmediate" => {
                // The timer that these give leads into Node's internals.
                self.hazards.trusts_unknown_value |= args.iter().any(Value::may_be_foreign);
                self.release_all(args);
                return Value::builtin("a timer");
            }
            "a file stream.write" | "a file stream.end" => {
                // Any argument may be a callback, except the first of `write`.
                let data = usize::from(name.ends_with("write"));
                self.hazards.trusts_unknown_value |=
                    args.iter().skip(data).any(Value::may_be_foreign);
                self.release_all(args);
                return if data == 1 { Value::Primitive } else { Value::builtin("a file stream") };
            }
            "process.stdin.setEncoding" | "process.stdin.resume" => {
                return Value::builtin("process.stdin");
            }
            _ if is_among(name, MAKING) => &[],
            _ if is_among(name, CALLING_SECOND) => args.get(1..2).unwrap_or_default(),
            _ if is_among(name, CALLING) => &unknown[..],
            _ => return self.refuse(name),
        };
        self.hazards.trusts_unknown_value |= called.iter().any(Value::may_be_foreign);
        self.release_all(args);
        match name.rsplit_once('.') {
            Some((stream, "on" | "once")) => {
                let event = args.first().and_then(Value::as_str).unwrap_or_default();
                let is_plain = is_among(event, "data end close error");
                if is_plain { Value::builtin(stream) } else { self.refuse(name) }
            }
            Some(("JSON", "stringify")) => Value::Primitive,
            Some(("JSON", "parse")) if args.len() == 1 => Value::Own,
            _ => Value::Plain,
        }
    }

    /// The calls whose result is followed.
    fn followed_call(&mut self, site: Node<'t>, name: &str, args: &[Value]) -> Option<Value> {
        Some(match (name, args) {
            ("require", [Value::String(path)]) if path.ends_with(".json") => {
                self.require_json(path)
            }
            ("require", [module]) => self.builtin_module(module),
            // Only `await` gets a module out of the promise; its `then` is no known function.
            ("import", [module]) => self.builtin_module(module),
            ("process.cwd", []) => Value::string(files::absolute(self.call, &Text::default())),
            ("os.homedir", []) => {
                text_from_outside(self.call.env("HOME").unwrap_or_else(Text::any))
            }
            ("Date.now", []) => Value::Integer(None),
            ("JSON.stringify", [Value::Collection(_)]) => Value::Primitive,
            ("Object.keys" | "Object.values" | "Object.entries", [Value::Collection(object)]) => {
                let Shape::Object(keys) = &object.shape else { return None };
                let item = |(key, value): (&String, &Value)| match name {
                    "Object.keys" => Value::string(key.as_str()),
                    "Object.values" => value.clone(),
                    _ => self.collection(
                        site,
                        Shape::Array,
                        vec![Value::string(key.as_str()), value.clone()],
                    ),
                };
                let items = keys.iter().zip(&object.items).map(item).collect();
                self.collection(site, Shape::Selection, items)
            }
            _ => {
                let path = files::path_function(self.call, name, args)?;
                self.made_string(path)
            }
        })
    }
}

/// Node replaces bytes that are not UTF-8.
pub(super) fn text_from_outside(text: Text) -> Value {
    let is_kept = text.known().is_none() || text.as_str().is_some();
    Value::string(if is_kept { text } else { Text::any() })
}
