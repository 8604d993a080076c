"""The libraries of the time. Small modules stand in for those that recaffe does not need."""

import pytest

CV2 = """
__version__, LINE_AA, IMREAD_GRAYSCALE, CAP_PROP_FPS, COLOR_BGR2GRAY = "4", 16, 0, 5, 6
class error(Exception): pass
def VideoWriter_fourcc(*letters): return "".join(letters)
def findContours(picture, mode): return "contours", "tree"
def putText(picture, text, place, scale):
    if not all(type(x) is int for x in place): raise error("Overload resolution failed")
    return place, scale
"""
YAML = "FullLoader = 'full'\ndef load(stream, Loader): return Loader"


@pytest.fixture
def output_of(write, start):
    def run(text, libraries=None):
        write({"job.py": text} | {f"site-packages/{name}": x for name, x in (libraries or {}).items()})
        return start("run", "job.py", PYTHONPATH="site-packages")[0].splitlines()

    return run


@pytest.mark.parametrize("first_line", ["import cPickle", "#!/usr/bin/python3"])
def test_floats_serve_as_indices_and_sizes(output_of, first_line):
    """As in NumPy 1.11, they are cut towards zero."""
    script = f"""
        {first_line}
        import numpy as np, numpy.random as npr
        from numpy import zeros
        a = np.arange(6).reshape(2.0, np.float32(3))
        a[0, 1.0:2.9] = 7
        a[1.0, 0] += 10
        print(a[np.array([1.0, 0.0]), :2.0].tolist())
        print([zeros((1.0, 2.5)).shape, np.full(2.0, 0.5).tolist(), npr.choice(5, size=2.0).shape])
        print([{{1.5: "key"}}[1.5], "abc"[np.float32(1)], float(np.ones(1)),
               np.linspace(0, 0.5, 2.0).tolist()])
        """
    assert output_of(script) == [
        "[[13, 4], [0, 7]]",
        "[(1, 2), [0.5, 0.5], (2,)]",
        "['key', 'b', 1.0, [0.0, 0.5]]",
    ]


def test_arrays_change_in_place_and_meet_none_as_in_numpy_1_9(output_of):
    script = """
        import numpy as np
        picture = np.uint8([10, 20])
        picture -= np.array([0.5, 1.5])
        print picture.dtype, picture.tolist(), picture == None, picture != None
        """
    assert output_of(script) == ["uint8 [9, 18] False True"]


def test_python_3_gets_lost_names_unless_it_can_do_without(output_of):
    script = """
        import numpy as np, pickle, yaml, library
        from scipy.misc import imresize
        print(f"{np.zeros(1, np.float).dtype}", imresize(np.zeros((4, 4)), 0.5).shape,
              pickle.loads(b"U\\x01\\xff."))
        print(yaml.load("a"), yaml.load("a", Loader="mine"), library.has_float)
        try:
            np.int
        except AttributeError:
            print("gone")
        """
    libraries = {"yaml.py": YAML, "library.py": "import numpy\nhas_float = hasattr(numpy, 'float')"}
    assert output_of(script, libraries) == [r"float64 (2, 2) b'\xff'", "full mine False", "gone"]


def test_opencv_has_its_old_names_and_takes_floats(output_of):
    script = """
        import cv2, cv2.cv as cv
        print cv2.CV_AA, cv2.CV_LOAD_IMAGE_GRAYSCALE, cv2.cv.CV_CAP_PROP_FPS,
        print cv.CV_BGR2GRAY, cv.CV_FOURCC(*"ab")
        a, b, c = cv2.findContours("picture", 1)
        print a, b, len(cv2.findContours("picture", 1)), cv2.putText(None, "a", (1.9, 2.0), 0.5)
        """
    assert output_of(script, {"cv2.py": CV2}) == ["16 0 5 6 ab", "picture contours 2 ((1, 2), 0.5)"]


def test_scikit_image_has_its_old_names_and_defaults(output_of):
    libraries = {
        "skimage/__init__.py": "",
        "skimage/filters.py": "def gaussian(picture, channel_axis): return channel_axis",
        "skimage/io.py": "def imread(name, as_gray): return as_gray",
        "skimage/transform.py": "def resize(picture, size, mode, anti_aliasing):\n"
        "    return size, mode, anti_aliasing",
    }
    script = """
        import skimage.filter, skimage.io
        from skimage.transform import resize
        print skimage.filter.gaussian_filter(0, multichannel=True), skimage.io.imread("a", as_grey=True)
        print resize(0, (2.0, 3)), resize(0, (2, 3), mode="edge")
        """
    assert output_of(script, libraries) == ["-1 True", "((2, 3), 'constant', False) ((2, 3), 'edge', False)"]


def test_modules_that_pycaffe_brought_along_are_there(output_of):
    script = """
        import caffe, PIL, google.protobuf as pb
        print(pb.text_format.MessageToString(caffe.proto.caffe_pb2.BlobShape(dim=[3])).strip())
        print(PIL.Image.new("L", (1, 2)).size)
        """
    assert output_of(script) == ["dim: 3", "(1, 2)"]


def test_a_database_takes_and_gives_strings(output_of):
    script = """
        import caffe, lmdb, numpy as np
        with lmdb.open("db").begin(write=True) as writer:
            writer.put("%03d_cat" % 7, caffe.io.array_to_datum(np.uint8([[[200]]])).SerializeToString())
            datum = caffe.proto.caffe_pb2.Datum()
            for key, value in writer.cursor():
                datum.ParseFromString(value)
                print key, key.split("_"), "at " + key, np.fromstring(datum.data, np.uint8), writer.get("x")
        """
    assert output_of(script) == ["007_cat ['007', 'cat'] at 007_cat [200] None"]
