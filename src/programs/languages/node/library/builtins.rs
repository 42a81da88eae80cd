//! Node's names, as far as they are known to be safe, and where each call goes.

use super::properties::{self, INHERITED, call_unknown, distrust_data, trust};
use super::{
    arrays, files, modules, objects, options, packages, paths, processes, promises, strings,
};
use crate::programs::framework::common::words::is_among;
use crate::programs::languages::scripting::library::data::Format;
use crate::programs::languages::scripting::library::strings::whole_number;
use crate::programs::languages::scripting::tree::Shape;
use crate::programs::languages::scripting::{Arguments, Atom, Machine, Members, Value};
use crate::value::{Hole, Truth};

pub(super) const JSON: Format = Format::Json { null: || Atom::Null };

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
    url.fileURLToPath util.isDeepStrictEqual console.group console.groupEnd path.join path.resolve
    path.normalize path.dirname path.basename require.resolve";

/// These call none of their arguments, but may keep them.
const MAKING: &str = "Array Array.of Map Set WeakMap WeakSet Date RegExp Error TypeError RangeError
    URL URLSearchParams TextEncoder TextDecoder Uint8Array Buffer.from Buffer.alloc Buffer.concat
    Object.keys Object.values Object.entries Object.freeze structuredClone Promise.all
    Promise.allSettled Promise.race Promise.reject Promise.resolve settle clearTimeout clearInterval
    readline.createInterface timers.setTimeout path.parse os.cpus os.userInfo os.loadavg process.hrtime process.hrtime.bigint process.memoryUsage util.inspect util.format
    assert assert.ok assert.equal assert.strictEqual assert.deepEqual assert.deepStrictEqual
    assert.match crypto.createHash crypto.createHmac crypto.randomBytes zlib.gzipSync
    zlib.gunzipSync zlib.deflateSync zlib.inflateSync zlib.brotliCompressSync
    zlib.brotliDecompressSync";

/// These may call any of their arguments, or store it under any key.
const CALLING: &str =
    "Promise Object.assign Object.fromEntries setImmediate setInterval setTimeout";

/// These may call their second argument.
const CALLING_SECOND: &str = "JSON.parse JSON.stringify Array.from";

const DATA: &str = "NaN Infinity Math.PI Math.E Number.MAX_SAFE_INTEGER Number.EPSILON
    process.version process.versions process.arch process.exitCode child.pid child.exitCode
    process.stdout.isTTY process.stdout.columns process.stdin.isTTY process.stdin.fd";

/// Streams and child processes. Changing one of their properties may do harm.
const STREAMS: &str = "process.stdin process.stdout process.stderr stream child";

const STREAM_METHODS: &str = "close destroy end kill on once pause pipe resume setEncoding write";

/// The others may hand over more of Node's internals.
const EVENTS: &str = "SIGINT SIGTERM beforeExit close data drain end error exit finish open
    uncaughtException unhandledRejection";

pub fn global(machine: &mut Machine, name: &str) -> Value {
    let id = machine.current_module();
    match (name, machine.module(id).file.clone()) {
        ("__filename", Some(file)) => Value::outside(file),
        ("__dirname", Some(file)) => Value::outside(file.dirname()),
        ("module", _) => Atom::Module(id).into(),
        ("require", _) => Value::object("require", modules::directory(machine)),
        _ if is_among(name, DATA) => Value::data(),
        // Syntax has names of its own in the library.
        _ if is_among(name, "items object settle stream streams child timers")
            || packages::is_known(name) =>
        {
            Value::library(&format!("the global {name}"))
        }
        _ => Value::library(name),
    }
}

pub(super) fn member(machine: &mut Machine, owner: &str, key: &str) -> Value {
    if key.contains(['.', ' ']) {
        return machine.refuse(&format!("an odd property of {owner}"));
    }
    let name = format!("{owner}.{key}");
    match name.as_str() {
        "process.argv" => machine.argv(),
        "process.pid" => Atom::Int(None).into(),
        "process.platform" => platform(),
        "path.sep" => Value::str("/"),
        "os.EOL" => Value::str("\n"),
        "path.posix" => Value::library(owner),
        "child.stdin" | "child.stdout" | "child.stderr" => Value::library("stream"),
        "url.URL" => Value::library("URL"),
        _ if is_among(owner, packages::HARMLESS)
            || key == "default" && packages::is_known(owner) =>
        {
            Value::library(owner)
        }
        _ if is_among(&name, DATA) || is_among(owner, "fs.constants zlib.constants") => {
            Value::data()
        }
        _ => Value::library(&name),
    }
}

/// Any that Node knows but Windows.
fn platform() -> Value {
    let names = "aix android darwin freebsd linux netbsd openbsd sunos";
    names.split(' ').map(Atom::str).collect()
}

pub fn call(machine: &mut Machine, callee: &Atom, arguments: &Arguments) -> Value {
    match callee {
        // That throws, unless it is written `?.()`.
        Atom::None | Atom::Null => Value::none(),
        Atom::Library(name) if &**name == INHERITED => {
            properties::call_inherited(machine, arguments)
        }
        Atom::Library(name) => call_builtin(machine, name, arguments),
        Atom::Object("require", parts) => modules::require(machine, &parts[0], &arguments.at(0)),
        Atom::Method(receiver, name) => {
            // A method that is taken from one object may be put on another.
            let is_on_receiver =
                arguments.receiver.as_ref().is_some_and(|given| given.has(receiver));
            match call_method(machine, receiver, name, arguments) {
                Some(result) if is_on_receiver => result,
                _ => call_data(machine, &Atom::clone(receiver).into(), Some(name), arguments),
            }
        }
        other => call_data(machine, &other.clone().into(), arguments.method.as_deref(), arguments),
    }
}

fn call_data(
    machine: &mut Machine,
    callee: &Value,
    name: Option<&str>,
    arguments: &Arguments,
) -> Value {
    machine.escape(callee);
    if let Some(receiver) = &arguments.receiver {
        machine.escape(&receiver.filter(|atom| !atom.is_library(INHERITED)));
    }
    call_unknown(machine, name, arguments)
}

fn call_method(
    machine: &mut Machine,
    receiver: &Atom,
    name: &str,
    arguments: &Arguments,
) -> Option<Value> {
    let given = arguments.plain()?;
    match receiver {
        Atom::Str(text) => strings::method(machine, text, name, given),
        Atom::Container(id) if machine.shape(*id).has_keys() => {
            (name == "hasOwnProperty").then(|| Truth::Maybe.into())
        }
        Atom::Container(id) => arrays::method(machine, *id, name, given),
        Atom::Tuple(items)
            if is_among(name, "at concat every filter forEach includes join map slice some") =>
        {
            let id =
                machine.allocate(machine.heap.site, Shape::List, Members::exact(items.to_vec()));
            arrays::method(machine, id, name, given)
        }
        Atom::Tuple(_) => Some(machine.refuse(&format!("`.{name}` on an entry"))),
        Atom::Object("promise", parts) => promises::method(machine, &parts[0], name, given),
        Atom::Object("Map", parts) => {
            objects::map_method(machine, receiver, &parts[0], name, given)
        }
        Atom::Object(kind @ ("entry" | "stat" | "handle"), parts) => {
            files::method(machine, kind, parts, name, arguments)
        }
        Atom::Object("url", parts) if name == "toString" => Some(paths::href(&parts[0], "file://")),
        Atom::Object(kind, parts) => strings::object_method(machine, kind, parts, name, given),
        _ => None,
    }
}

fn call_builtin(machine: &mut Machine, name: &str, arguments: &Arguments) -> Value {
    let followed = followed(machine, name, arguments)
        .or_else(|| objects::function(machine, name, arguments))
        .or_else(|| modules::function(machine, name, arguments))
        .or_else(|| paths::function(machine, name, arguments.plain()?))
        .or_else(|| promises::function(machine, name, arguments))
        .or_else(|| files::function(machine, name, arguments))
        .or_else(|| packages::function(machine, name, arguments))
        .or_else(|| processes::function(machine, name, arguments))
        .or_else(|| stream_method(machine, name, arguments));
    if let Some(result) = followed {
        return result;
    }

    if is_among(name, INSPECTING) || is_among(name, packages::HARMLESS) {
        return Value::data();
    }
    if is_among(name, CALLING_SECOND) {
        trust(machine, &arguments.at(1));
    } else if is_among(name, CALLING) {
        properties::trust_data(machine);
    } else if !is_among(name, MAKING) {
        return machine.refuse(name);
    }
    machine.consume(arguments)
}

fn followed(machine: &mut Machine, name: &str, arguments: &Arguments) -> Option<Value> {
    let language = machine.language();
    Some(match (name, arguments.plain()) {
        ("process.exit", _) => machine.stop(),
        ("process.chdir", _) => {
            machine.change_directory(&arguments.at(0));
            Value::none()
        }
        // It calls the option `stylize`.
        ("console.dir", _) => machine.escaped(&arguments.at(1)),
        ("process.cwd", _) => machine.physical(&".".into()),
        ("os.homedir", _) => machine.environment(&Value::str("HOME"), &Value::data()),
        ("os.platform", _) => platform(),
        ("os.tmpdir", _) => machine.temporary_directory(),
        ("util.parseArgs", Some([config])) => options::parse(machine, config),
        ("zlib.createGzip" | "zlib.createGunzip" | "zlib.createBrotliCompress", _) => {
            machine.consume(arguments);
            Value::library("stream")
        }
        ("streams.pipeline" | "streams.promises.pipeline", Some(stages)) => {
            for stage in stages.iter().filter(|stage| !stage.atoms().iter().all(is_stream)) {
                // A function among them may be handed a stream.
                distrust_data(machine);
                trust(machine, stage);
                machine.escape(stage);
            }
            Value::data()
        }
        ("crypto.createHash", Some([_])) => Value::object("hash", Value::data()),
        ("crypto.randomUUID", _) => Value::str(Hole::Name),
        ("Date.now", _) => Atom::Int(None).into(),
        ("String", Some([value, ..])) => value.map(|atom| Atom::str(language.text(atom))),
        ("Boolean", Some([value, ..])) => machine.truth(value).into(),
        ("Number", Some([value, ..])) | ("parseInt", Some([value])) => {
            value.map(|it| whole_number(it).unwrap_or(Atom::Data))
        }
        ("parseInt", Some([value, base])) if base.as_int() == Some(10) => {
            value.map(|it| whole_number(it).unwrap_or(Atom::Data))
        }
        ("RegExp", Some([source, flags @ ..])) => {
            let flags = flags.first().map_or(Some(""), Value::as_str)?;
            Atom::object("regex", [Value::str(source.as_str()?), Value::str(flags)]).into()
        }
        ("JSON.parse", Some([text])) => {
            machine.decode(&text.map(|atom| Atom::str(language.text(atom))), JSON)
        }
        ("JSON.stringify", Some([value, rest @ ..]))
            if rest.first().is_none_or(|it| it.test(Atom::is_missing) == Truth::Yes) =>
        {
            // It is how a path gets quoted for a shell.
            value.map(|atom| {
                match atom.as_str().filter(|text| text.bytes().all(|it| matches!(it, b' '..=b'~')))
                {
                    Some(text) => serde_json::to_string(text).map_or(Atom::Data, Atom::str),
                    None => Atom::Data,
                }
            })
        }
        _ => return None,
    })
}

fn is_stream(atom: &Atom) -> bool {
    matches!(atom, Atom::Library(name) if is_among(&**name, STREAMS))
}

fn stream_method(machine: &mut Machine, name: &str, arguments: &Arguments) -> Option<Value> {
    let (owner, method) = name.rsplit_once('.')?;
    let is_listener = is_among(method, "on once");
    if !(is_among(owner, STREAMS) && is_among(method, STREAM_METHODS)
        || owner == "process" && is_listener)
    {
        return None;
    }
    if is_listener && !arguments.at(0).as_str().is_some_and(|event| is_among(event, EVENTS)) {
        return None;
    }

    let first = arguments.at(0);
    if method == "pipe" {
        machine.escape(&first.filter(|atom| !is_stream(atom)));
        return Some(first);
    }
    // Any argument may be a callback, except the first of `write`.
    for callback in arguments.positional.iter().skip(usize::from(method == "write")) {
        trust(machine, callback);
        machine.escape(callback);
    }
    Some(if method == "write" { Value::data() } else { Value::library(owner) })
}

pub fn escape(machine: &mut Machine, atom: &Atom) {
    match atom {
        Atom::Library(name) if &**name == INHERITED || is_among(&**name, STREAMS) => {
            distrust_data(machine)
        }
        Atom::Library(name) => {
            let is_harmless =
                is_among(&**name, INSPECTING) || is_among(&**name, packages::HARMLESS);
            if !is_harmless && !is_among(&**name, "JSON.parse Error process.execPath settle") {
                machine.refuse(&format!("{name} as a value"));
            }
        }
        Atom::Module(_) | Atom::Object("require" | "handle" | "url", _) => {
            machine.refuse("one of Node's objects as a value");
        }
        Atom::Method(receiver, _) if matches!(**receiver, Atom::Object("url", _)) => {}
        Atom::Method(receiver, _) => machine.escape(&Atom::clone(receiver).into()),
        Atom::Object(_, parts) => parts.iter().for_each(|part| machine.escape(part)),
        _ => {}
    }
}
