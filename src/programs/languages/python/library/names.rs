//! The names that are known to be safe. Any other is unknown.

use crate::programs::framework::common::words::is_among;

/// Each module, with its members that change no file, whatever they are given.
#[rustfmt::skip]
const HARMLESS: &[(&str, &str)] = &[
    ("abc", "ABC"),
    ("argparse", "ArgumentDefaultsHelpFormatter ArgumentTypeError RawDescriptionHelpFormatter
        RawTextHelpFormatter"),
    ("ast", "parse literal_eval dump walk unparse get_docstring iter_child_nodes Assign Attribute
        AsyncFunctionDef Call ClassDef Constant FunctionDef Import ImportFrom Name"),
    ("base64", "b64decode b64encode b32decode b32encode urlsafe_b64decode urlsafe_b64encode"),
    ("binascii", "crc32 hexlify unhexlify Error"),
    ("bisect", "bisect bisect_left bisect_right insort"),
    ("bz2", "compress decompress"),
    ("codecs", "decode encode BOM_UTF8"),
    ("collections", "ChainMap Counter OrderedDict defaultdict deque"),
    ("collections.abc", "Callable Generator Iterable Iterator Mapping Sequence"),
    ("concurrent", ""),
    ("concurrent.futures", "as_completed wait"),
    ("configparser", "ConfigParser RawConfigParser Error NoOptionError NoSectionError"),
    ("contextlib", ""),
    ("copy", "copy deepcopy"),
    ("csv", "DictReader DictWriter reader writer field_size_limit QUOTE_ALL QUOTE_MINIMAL QUOTE_NONE"),
    ("dataclasses", "asdict"),
    ("datetime", "UTC date datetime time timedelta timezone"),
    ("decimal", "Decimal"),
    ("difflib", "SequenceMatcher context_diff get_close_matches ndiff unified_diff"),
    ("enum", "Enum auto"),
    ("errno", "EACCES EEXIST ENOENT ENOTEMPTY"),
    ("filecmp", "cmp"),
    ("fileinput", "close filelineno filename isfirstline lineno"),
    ("fnmatch", "filter fnmatch fnmatchcase translate"),
    ("fractions", "Fraction"),
    ("functools", "cmp_to_key reduce"),
    ("glob", "escape"),
    ("gzip", "compress decompress"),
    ("hashlib", "blake2b md5 new sha1 sha224 sha256 sha384 sha512"),
    ("heapq", "heapify heappop heappush nlargest nsmallest"),
    ("hmac", "compare_digest new"),
    ("html", "escape unescape"),
    ("io", "BytesIO StringIO TextIOWrapper SEEK_CUR SEEK_END SEEK_SET"),
    ("itertools", "accumulate chain combinations count cycle dropwhile groupby islice pairwise
        permutations product repeat takewhile zip_longest"),
    ("json", "JSONDecodeError JSONDecoder JSONEncoder dump dumps load loads"),
    ("logging", "CRITICAL DEBUG ERROR INFO WARNING Formatter NullHandler StreamHandler critical debug
        error exception getLogger info warning"),
    ("lzma", "compress decompress"),
    ("math", "ceil comb cos degrees e exp fabs factorial floor fsum gcd hypot inf isclose isinf isnan
        isqrt log log10 log2 nan pi pow prod radians sin sqrt tan atan atan2 trunc"),
    ("operator", "add itemgetter mul"),
    ("os", "R_OK SEEK_CUR SEEK_END SEEK_SET W_OK X_OK access cpu_count getpid getuid linesep lstat name
        pathsep readlink stat urandom"),
    ("os.path", "commonpath commonprefix exists expandvars getctime getmtime getsize isabs islink lexists
        relpath samefile"),
    ("pathlib", ""),
    ("pickle", "HIGHEST_PROTOCOL dump dumps"),
    ("platform", "machine python_version system"),
    ("pprint", "pformat pp pprint"),
    ("random", "choice choices gauss randint random randrange sample seed shuffle uniform"),
    ("re", "A ASCII DOTALL I IGNORECASE M MULTILINE S U UNICODE VERBOSE X compile error escape findall
        finditer fullmatch match search split sub subn"),
    ("secrets", "choice token_bytes token_hex token_urlsafe"),
    ("shlex", "join quote split"),
    ("shutil", "copyfileobj disk_usage get_terminal_size ignore_patterns which"),
    ("sqlite3", "DatabaseError Error IntegrityError OperationalError Row"),
    ("stat", "S_IRGRP S_IROTH S_IRUSR S_IRWXU S_IWRITE S_IWUSR S_IEXEC S_IMODE S_ISDIR S_ISREG S_IXGRP S_IXOTH S_IXUSR filemode"),
    ("statistics", "fmean mean median mode pstdev quantiles stdev variance"),
    ("string", "Template ascii_letters ascii_lowercase ascii_uppercase digits hexdigits printable
        punctuation whitespace"),
    ("struct", "calcsize error iter_unpack pack unpack unpack_from"),
    ("subprocess", "CalledProcessError DEVNULL PIPE STDOUT TimeoutExpired"),
    ("sys", "base_prefix byteorder executable getdefaultencoding getsizeof maxsize platform prefix
        setrecursionlimit stderr stdin stdout version version_info"),
    ("tarfile", "TarError is_tarfile"),
    ("tempfile", ""),
    ("textwrap", "dedent fill indent shorten wrap"),
    ("time", "ctime gmtime localtime mktime monotonic perf_counter sleep strftime strptime time time_ns"),
    ("tomllib", "TOMLDecodeError load loads"),
    ("traceback", "format_exc print_exc"),
    ("typing", "NamedTuple TypedDict TYPE_CHECKING NoReturn TextIO Any Final Generator Literal Mapping Callable Dict Iterable Iterator List Optional Sequence Set Tuple Union"),
    ("unicodedata", "category combining east_asian_width lookup name normalize"),
    ("urllib", ""),
    ("urllib.parse", "parse_qs parse_qsl quote quote_plus unquote unquote_plus urlencode urljoin urlparse
        urlsplit"),
    ("uuid", "UUID uuid4"),
    ("warnings", "warn"),
    ("xml", ""),
    ("xml.etree", ""),
    ("xml.etree.ElementTree", "Element ParseError SubElement fromstring register_namespace tostring"),
    ("yaml", "YAMLError dump safe_dump safe_load safe_load_all"),
    ("zipfile", "BadZipFile ZIP_DEFLATED ZIP_STORED is_zipfile"),
    ("zlib", "adler32 compress crc32 decompress"),
];

/// Members whose calls are followed.
const FOLLOWED: &str = "codecs.open contextlib.suppress glob.glob glob.iglob gzip.open io.open
    os.chdir os.chmod os.environ os.fspath os.getcwd os.getenv os.link os.listdir os.makedirs os.mkdir
    os.remove os.rename os.replace os.rmdir os.symlink os.system os.truncate os.unlink os.utime os.walk
    os.path.abspath os.path.basename os.path.dirname os.path.expanduser os.path.isdir os.path.isfile
    os.path.join os.path.normpath os.path.realpath os.path.split os.path.splitext
    pathlib.Path pathlib.Path.cwd pathlib.Path.home
    shutil.copy shutil.copy2 shutil.copyfile shutil.copymode shutil.copystat shutil.copytree shutil.move
    shutil.rmtree subprocess.call subprocess.check_call subprocess.check_output subprocess.run
    tempfile.NamedTemporaryFile tempfile.TemporaryDirectory tempfile.gettempdir tempfile.mkdtemp
    zipfile.ZipFile argparse.ArgumentParser argparse.BooleanOptionalAction dataclasses.dataclass
    dataclasses.field logging.FileHandler logging.basicConfig os.fdopen os.removedirs os.scandir
    pathlib.PurePath shutil.make_archive sqlite3.connect subprocess.Popen sys.exit sys.path tarfile.open
    tempfile.mkstemp contextlib.closing fileinput.FileInput fileinput.input abc.abstractmethod argparse.FileType bz2.open lzma.open
    collections.namedtuple concurrent.futures.ThreadPoolExecutor contextlib.contextmanager
    functools.cache functools.lru_cache functools.partial functools.wraps os.popen shutil.unpack_archive subprocess.getoutput xml.etree.ElementTree.ElementTree
    xml.etree.ElementTree.indent xml.etree.ElementTree.parse";

/// Builtins that neither keep, change nor call what they are given.
const INSPECTING: &str =
    "all any ascii bin bool bytes callable chr dir float format hasattr hash hex id
    isinstance oct ord print repr round";

/// Functions that call none but the special methods of what they are given, or whose calls are followed.
const HOLDING: &str = "dict enumerate filter frozenset getattr int len list map max min next reversed set
    sorted str tuple type zip itertools.chain itertools.product dataclasses.dataclass functools.partial
    functools.wraps Exception.__init__ decorator exit quit sys.exit xml.etree.ElementTree.indent";

const OTHER_SAFE_BUILTINS: &str =
    "abs bytearray dict divmod enumerate exit filter frozenset int iter
    len list map max min next open pow quit range reversed set sorted str sum tuple type zip
    classmethod getattr object property staticmethod";

const EXCEPTIONS: &str = "ArithmeticError AssertionError AttributeError BaseException BrokenPipeError EOFError Exception
    FileExistsError FileNotFoundError IOError ImportError IndexError IsADirectoryError KeyError
    KeyboardInterrupt LookupError ModuleNotFoundError NameError NotADirectoryError NotImplementedError
    OSError OverflowError PermissionError RuntimeError StopIteration SyntaxError SystemExit TypeError
    UnicodeDecodeError UnicodeEncodeError UnicodeError ValueError ZeroDivisionError";

/// The other builtins of any version, apart from those that start with a capital or `_`.
const OTHER_BUILTINS: &str = "aiter anext apply basestring breakpoint buffer cmp coerce
    compile complex copyright credits delattr eval exec execfile file frozendict globals help
    input intern issubclass license locals long memoryview raw_input reduce reload
    sentinel setattr slice super unichr unicode vars xrange";

/// Attributes that are harmless on every object that accepted code can get. `copy`, `open` and
/// `replace` also name methods of a path, and are told apart by their arguments.
const ATTRIBUTES: &str = "get items keys values append extend insert pop popitem remove clear sort reverse
    update setdefault add discard union intersection difference symmetric_difference issubset issuperset
    isdisjoint fromkeys most_common elements total subtract appendleft popleft move_to_end copy open replace
    split rsplit splitlines join strip lstrip rstrip startswith endswith find rfind index rindex count
    lower upper title capitalize casefold swapcase format format_map encode decode center ljust rjust zfill
    partition rpartition removeprefix removesuffix expandtabs translate maketrans isalnum isalpha isascii
    isdecimal isdigit isidentifier islower isnumeric isprintable isspace istitle isupper hex fromhex
    from_bytes to_bytes bit_length is_integer from_iterable substitute safe_substitute
    read readline readlines write writelines close flush seek tell truncate buffer getvalue isatty
    reconfigure encoding closed writerow writerows writeheader fieldnames line_num raw_decode
    group groups groupdict start end span string pattern lastgroup lastindex expand match fullmatch search
    findall finditer sub subn digest hexdigest ratio get_opcodes
    now utcnow today fromtimestamp utcfromtimestamp fromisoformat isoformat strftime strptime timestamp
    astimezone total_seconds date time weekday utc year month day hour minute second days seconds
    name stem suffix suffixes parent parents parts path exists is_file is_dir is_symlink is_absolute
    read_text read_bytes stat lstat resolve absolute expanduser relative_to is_relative_to as_posix as_uri
    with_name with_stem with_suffix joinpath glob rglob iterdir readlink st_size st_mtime st_mode st_ctime
    sections options set add_section has_section has_option remove_section remove_option getint
    getfloat getboolean read_file read_string
    namelist infolist getinfo testzip filename file_size compress_size
    args code errno strerror msg lineno colno pos end_lineno col_offset body id attr func module names value
    returncode stdout stderr output check_returncode major minor micro scheme netloc hostname port query
    fragment free used columns __name__ debug info warning error exception critical setLevel
    addHandler setFormatter writestr getnames getmembers wait communicate poll result attrib findtext iter tag
    tail text";

/// Those that start with a capital are left out: they are constants and exceptions.
pub(super) fn is_other_builtin(name: &str) -> bool {
    name.starts_with("__") || is_among(name, OTHER_BUILTINS)
}

pub(super) fn is_builtin(name: &str) -> bool {
    only_inspects(name) || is_among(name, OTHER_SAFE_BUILTINS) || is_exception(name)
}

pub(super) fn is_exception(name: &str) -> bool {
    is_among(name, EXCEPTIONS)
}

pub(super) fn only_inspects(name: &str) -> bool {
    is_among(name, INSPECTING)
}

pub(super) fn only_holds(name: &str) -> bool {
    only_inspects(name) || is_among(name, HOLDING)
}

pub(super) fn is_module(name: &str) -> bool {
    HARMLESS.iter().any(|it| it.0 == name)
}

pub(super) fn is_harmless(name: &str) -> bool {
    let (module, member) = name.rsplit_once('.').unwrap_or_default();
    HARMLESS.iter().any(|it| it.0 == module && is_among(member, it.1))
}

pub(super) fn is_followed(name: &str) -> bool {
    is_among(name, FOLLOWED)
}

pub(super) fn is_attribute(name: &str) -> bool {
    is_among(name, ATTRIBUTES)
}
