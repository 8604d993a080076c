"""Every module and name that has moved or changed, with the last era that needs it.

A value names today's object as "module:name". One that starts with a dot is in this package.
"""

from functools import cache
from typing import NamedTuple

from ..era import Era


def each(module: str, names: str, value: str) -> dict[str, str]:
    """Return entries for several names of a module. "{}" in the value stands for the name."""
    return {f"{module}.{name}": value.format(name) for name in names.split()}


def pairs(module: str, text: str, new_module: str = "") -> dict[str, str]:
    """Return entries for renamed names of a module, which `text` lists as "old=new"."""
    split = (pair.split("=") for pair in text.split())
    return {f"{module}.{old}": f"{new_module or module}:{new}" for old, new in split}


# Renamed modules. None means that no module has taken its place, and its names are all in MOVED.
MODULES: dict[Era, dict[str, str | None]] = {
    Era.PYTHON_2: {
        "BaseHTTPServer": "http.server",
        "ConfigParser": "configparser",
        "HTMLParser": "html.parser",
        "Image": "PIL.Image",
        "ImageDraw": "PIL.ImageDraw",
        "ImageFont": "PIL.ImageFont",
        "Queue": "queue",
        "SimpleHTTPServer": "http.server",
        "SocketServer": "socketserver",
        "Tkinter": "tkinter",
        "cPickle": "pickle",
        "commands": "subprocess",
        "copy_reg": "copyreg",
        "exceptions": "builtins",
        "httplib": "http.client",
        "thread": "_thread",
        "tkFileDialog": "tkinter.filedialog",
        "tkMessageBox": "tkinter.messagebox",
        "ttk": "tkinter.ttk",
        "urllib2": "urllib.request",
        "urlparse": "urllib.parse",
        "xmlrpclib": "xmlrpc.client",
    }
    | dict.fromkeys(["StringIO", "UserDict", "__builtin__", "cStringIO", "sets"]),
    Era.EARLY_3: {},
    Era.MODERN: {
        "skimage.filter": "skimage.filters",
        "sklearn.cross_validation": "sklearn.model_selection",
        "sklearn.externals.joblib": "joblib",
        "sklearn.grid_search": "sklearn.model_selection",
        "xml.etree.cElementTree": "xml.etree.ElementTree",
    }
    | dict.fromkeys(["cv2.cv", "imp", "scipy.misc"]),
}

# Moved and removed names. An entry is used only if today's module lacks the name.
MOVED: dict[Era, dict[str, str]] = {
    Era.PYTHON_2: {
        "StringIO.StringIO": ".python2.files:StringIO",
        "cStringIO.StringIO": ".python2.files:StringIO",
        "UserDict.DictMixin": "collections.abc:MutableMapping",
        "UserDict.UserDict": "collections:UserDict",
        "os.getcwdu": "os:getcwd",
        "sys.maxint": "sys:maxsize",
        "sys.setdefaultencoding": ".python2.standard_library:accept_encoding",
        "string.join": ".python2.standard_library:join",
        "string.maketrans": ".python2.standard_library:make_table",
        "operator.div": ".python2.arithmetic:divide",
        **pairs("sets", "Set=set ImmutableSet=frozenset", "builtins"),
        **pairs("itertools", "izip=zip imap=map ifilter=filter", "builtins"),
        **pairs("itertools", "izip_longest=zip_longest ifilterfalse=filterfalse"),
        **pairs("string", "letters=ascii_letters lowercase=ascii_lowercase uppercase=ascii_uppercase"),
        **pairs("string", "atoi=int atol=int atof=float", "builtins"),
        **each("string", "find lower lstrip replace rstrip split strip upper zfill", "builtins:str.{}"),
        **pairs(
            "types", "BooleanType=bool DictType=dict FloatType=float IntType=int LongType=int", "builtins"
        ),
        **pairs(
            "types",
            "ListType=list StringType=str StringTypes=str TupleType=tuple UnicodeType=str",
            "builtins",
        ),
        **each("urllib", "urlopen urlretrieve", "urllib.request:{}"),
        **each("urllib", "quote quote_plus unquote unquote_plus urlencode", "urllib.parse:{}"),
    },
    Era.EARLY_3: {},
    Era.MODERN: {
        "base64.decodestring": "base64:decodebytes",
        "base64.encodestring": "base64:encodebytes",
        "configparser.SafeConfigParser": "configparser:ConfigParser",
        "fractions.gcd": "math:gcd",
        "imp.load_source": ".importing:load_source",
        "imp.reload": "importlib:reload",
        "inspect.getargspec": "inspect:getfullargspec",
        "time.clock": "time:process_time",
        **each(
            "collections",
            "Callable Iterable Iterator Mapping MutableMapping Sequence Set",
            "collections.abc:{}",
        ),
        # What importing pycaffe brought along
        "PIL.Image": "PIL.Image",
        "google.protobuf.text_format": "google.protobuf.text_format",
        # NumPy
        **pairs("numpy", "bool=bool complex=complex float=float int=int long=int object=object", "builtins"),
        **pairs("numpy", "str=str unicode=str", "builtins"),
        **pairs(
            "numpy", "float_=float64 complex_=complex128 string_=bytes_ unicode_=str_ bool8=bool_ int0=intp"
        ),
        **pairs("numpy", "Inf=inf Infinity=inf infty=inf PINF=inf NaN=nan NAN=nan"),
        **pairs("numpy", "alltrue=all sometrue=any product=prod cumproduct=cumprod round_=round rank=ndim"),
        **pairs("numpy", "mat=asmatrix row_stack=vstack trapz=trapezoid"),
        "numpy.asfarray": ".libraries.arrays:as_floats",
        "numpy.asscalar": ".libraries.arrays:as_scalar",
        "numpy.in1d": ".libraries.arrays:is_among",
        "numpy.lib.pad": "numpy:pad",
        "numpy.math": "math",
        # Pictures
        **each(
            "scipy.misc",
            "bytescale fromimage imread imresize imrotate imsave toimage",
            ".libraries.pictures:{}",
        ),
        **each("scipy.misc", "comb factorial logsumexp", "scipy.special:{}"),
        "scipy.ndimage.imread": ".libraries.pictures:imread",
        **pairs("PIL.Image", "ANTIALIAS=LANCZOS CUBIC=BICUBIC LINEAR=BILINEAR fromstring=frombytes"),
        "matplotlib.cm.get_cmap": "matplotlib.pyplot:get_cmap",
        "skimage.color.rgb2grey": "skimage.color:rgb2gray",
        "skimage.color.grey2rgb": "skimage.color:gray2rgb",
        "skimage.draw.circle": ".libraries.pictures:circle",
        "skimage.filters.canny": "skimage.feature:canny",
        "skimage.filters.gaussian_filter": "skimage.filters:gaussian",
        "skimage.morphology.watershed": "skimage.segmentation:watershed",
        **pairs(
            "skimage.measure",
            "compare_mse=mean_squared_error compare_psnr=peak_signal_noise_ratio",
            "skimage.metrics",
        ),
        **pairs("skimage.measure", "compare_ssim=structural_similarity", "skimage.metrics"),
        **{
            f"cv2.CV_LOAD_IMAGE_{x}": f"cv2:IMREAD_{x}"
            for x in ["ANYCOLOR", "ANYDEPTH", "COLOR", "GRAYSCALE", "UNCHANGED"]
        },
        **pairs("cv2", "CV_AA=LINE_AA CV_FILLED=FILLED CV_WINDOW_AUTOSIZE=WINDOW_AUTOSIZE"),
    },
}

# Functions that behave differently today, each with its adapter.
CHANGED: dict[Era, dict[str, str]] = {
    Era.PYTHON_2: {
        **each("base64", "b64decode b64encode decodestring encodestring", ".python2.strings:coding"),
        **each("base64", "urlsafe_b64decode urlsafe_b64encode", ".python2.strings:coding"),
        **each("binascii", "b2a_hex crc32 hexlify", ".python2.strings:coding"),
        **each("zlib", "compress crc32 decompress", ".python2.strings:coding"),
        **each("hashlib", "md5 sha1 sha256 sha512", ".python2.strings:taking_bytes"),
        **each("math", "ceil floor", ".python2.standard_library:giving_a_float"),
        **each("random", "choice randint randrange sample shuffle", ".python2.standard_library:draw"),
        **each("re", "findall finditer match search split sub", ".python2.standard_library:searching"),
        **each("struct", "unpack unpack_from", ".python2.standard_library:unpack"),
        "struct.pack": ".python2.standard_library:pack",
        "os.fdopen": ".python2.standard_library:open_descriptor",
        "posixpath.join": ".python2.strings:taking_text",
        "subprocess.check_output": ".python2.strings:giving_strings",
        "imp.load_source": ".python2.standard_library:load_translated_source",
        "numpy.frombuffer": ".libraries.arrays:from_buffer",
        "numpy.load": ".libraries.arrays:load",
        **each("skimage.transform", "rescale resize", ".libraries.pictures:warp"),
    },
    Era.EARLY_3: {
        **each("numpy", "array asarray", ".libraries.arrays:make_array"),
        **each("numpy", "column_stack dstack hstack stack vstack", ".libraries.arrays:stack"),
        **each(
            "cv2",
            "circle copyMakeBorder ellipse line putText rectangle resize",
            ".libraries.opencv:with_integer_points",
        ),
        **each("cv2", "warpAffine warpPerspective", ".libraries.opencv:with_integer_points"),
    },
    Era.MODERN: {
        "numpy.fromstring": ".libraries.arrays:from_string",
        "pickle.load": ".python2.standard_library:load_pickle",
        "pickle.loads": ".python2.standard_library:load_pickled",
        **each("yaml", "load load_all", ".libraries.yaml_files:load"),
        "skimage.io.imread": ".libraries.pictures:with_new_keywords",
        **each("skimage.transform", "pyramid_gaussian rescale", ".libraries.pictures:with_new_keywords"),
        **each("skimage.filters", "gaussian gaussian_filter", ".libraries.pictures:with_new_keywords"),
        "skimage.measure.compare_ssim": ".libraries.pictures:with_new_keywords",
    },
}

# Until early Python 3, these positions and keywords of a function took floats for integers.
SIZES: dict[str, tuple[int | str, ...]] = {
    **{f"numpy.{name}": (0, "shape") for name in ("empty", "full", "identity", "ones", "zeros")},
    **{f"numpy.{name}": (1, "reps", "repeats") for name in ("repeat", "reshape", "resize", "tile")},
    **{
        f"numpy.{name}": (1, "pad_width", "shift")
        for name in ("array_split", "delete", "pad", "roll", "split", "take")
    },
    **{f"numpy.random.{name}": (0, 1, 2, 3, "size") for name in ("rand", "randint", "randn", "random")},
    **{f"numpy.random.{name}": (2, "size") for name in ("normal", "uniform")},
    "numpy.random.choice": (1, "size"),
    "numpy.eye": (0, 1),
    "numpy.linspace": (2, "num"),
    "matplotlib.pyplot.subplot": (0, 1, 2),
}


class Tables(NamedTuple):
    modules: dict[str, str | None]
    moved: dict[str, str]
    changed: dict[str, str]
    sizes: dict[str, tuple[int | str, ...]]


@cache
def tables(era: int) -> Tables:
    """Merge the tables for code of this era. An earlier era's entry overrides a later one's."""
    lasting = [last for last in reversed(Era) if last >= era]
    return Tables(
        {name: value for last in lasting for name, value in MODULES[last].items()},
        {name: value for last in lasting for name, value in MOVED[last].items()},
        {name: value for last in lasting for name, value in CHANGED[last].items()},
        SIZES if era <= Era.EARLY_3 else {},
    )


@cache
def all_names(era: int) -> frozenset[str]:
    return frozenset(name for table in tables(era) for name in table if "." in name)


@cache
def last_names(era: int) -> frozenset[str]:
    return frozenset(name.rpartition(".")[2] for name in all_names(era))


def has_moved(era: int, module: str) -> bool:
    return module in tables(era).modules


def has_changed(era: int, name: str) -> bool:
    return name.replace("os.path.", "posixpath.") in all_names(era)


def has_changes(era: int, module: str) -> bool:
    return has_moved(era, module) or any(name.rpartition(".")[0] == module for name in all_names(era))
