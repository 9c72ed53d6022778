import ml_dtypes
import numpy as np
import pytest

import tilewright as tw


@pytest.mark.parametrize("dtype", [np.uint8, ml_dtypes.bfloat16, np.float32, np.complex64])
def test_a_result_is_of_the_inputs_kind_and_device(arrays, rng, dtype):
    values = rng.integers(0, 100, (5, 33, 70)).astype(dtype)
    a = arrays.make(values)
    result = tw.transpose(a, (2, 0, 1))
    assert (type(result), result.dtype, result.device) == (type(a), a.dtype, a.device)
    assert np.array_equal(arrays.read(result), values.transpose(2, 0, 1))


def test_two_maps_of_one_file_must_not_overlap(tmp_path, rng):
    values = rng.random((2, 50, 50))
    np.save(tmp_path / "a.npy", values)
    a, out = (np.load(tmp_path / "a.npy", mmap_mode=mode) for mode in ("r", "r+"))
    with pytest.raises(tw.InputError, match="both map"):
        tw.transpose(np.asarray(a)[1, ::-1], out=out[1])
    tw.transpose(a[0], out=out[1])
    assert np.array_equal(a, [values[0], values[0].T])


def test_maps_of_one_file_are_found_in_any_array(tmp_path, torch):
    values = np.arange(2500.0).reshape(50, 50)
    values.tofile(tmp_path / "a")

    def mapped(shared):
        return torch.from_file(str(tmp_path / "a"), shared, 2500, dtype=torch.float64).view(50, 50)

    with pytest.raises(tw.InputError, match="both map"):
        tw.transpose(mapped(shared=True), out=mapped(shared=True))
    # A private map's writes do not reach the file.
    assert np.array_equal(tw.transpose(mapped(shared=True), out=mapped(shared=False)), values.T)


def test_views_are_read_and_written_in_place(mutable_arrays, rng):
    values = rng.random((40, 50, 6), np.float32)
    whole = mutable_arrays.make(np.zeros((9, 60, 40), np.float32))
    out = whole[3:6, 5:55, ::2]
    assert tw.transpose(mutable_arrays.make(values)[::2, :, 1:4], out=out) is out
    expected = np.zeros((9, 60, 40), np.float32)
    expected[3:6, 5:55, ::2] = values[::2, :, 1:4].T
    assert np.array_equal(mutable_arrays.read(whole), expected)


VIEWS = {
    "reversed": lambda a: a[::-1, :, ::-2],
    "transposed": lambda a: a.transpose(1, 2, 0),
    "broadcast": lambda a: np.broadcast_to(a[:1], (4, 8, 9)),
    "empty": lambda a: a[:, :0],
    "vector": lambda a: a[0, :, 0],
    "number": lambda a: a[1, 2, 3, ...],
}


@pytest.mark.parametrize("view", VIEWS)
def test_any_view_gives_what_numpy_gives(rng, view):
    a = VIEWS[view](rng.random((7, 8, 9)))
    assert np.array_equal(tw.transpose(a), a.T)


@pytest.mark.parametrize("dtype", [[("x", "f4"), ("n", "u1")], "f4,f4,f4", ">f4", "M8[s]", "S7"])
def test_any_plain_type_is_moved_bit_for_bit(rng, dtype):
    dtype = np.dtype(dtype)
    a = rng.integers(0, 256, (21, 34 * dtype.itemsize), np.uint8).view(dtype)
    result = tw.transpose(a)
    assert result.dtype == dtype
    assert result.tobytes() == a.T.tobytes()


def test_a_field_of_a_packed_struct_is_a_view_too(rng):
    records = np.zeros((6, 11), [("tag", "u1"), ("x", "f4")])
    records["x"] = rng.random((6, 11))
    assert np.array_equal(tw.transpose(records["x"]), records["x"].T)


def test_memory_maps_are_streamed_within_a_limit(tmp_path, rng):
    values = rng.random((900, 1100), np.float32)
    np.save(tmp_path / "in.npy", values)
    out = np.lib.format.open_memmap(tmp_path / "out.npy", "w+", np.float32, (1100, 900))
    tw.transpose(np.load(tmp_path / "in.npy", mmap_mode="r"), out=out, memory_limit="1 MiB")
    out.flush()
    assert np.array_equal(np.load(tmp_path / "out.npy"), values.T)


def test_a_pinned_array_is_zeroed_and_outlives_its_context(rng):
    pinned = tw.pinned((300, 200), "f8")
    assert (pinned.shape, pinned.dtype, pinned.any()) == ((300, 200), np.float64, False)
    values = rng.random((200, 300))
    row = tw.transpose(values, out=pinned, memory_limit=2**20)[7]
    del pinned
    tw.release_memory()
    assert np.array_equal(row, values[:, 7])


class OnlyDlpack:
    def __init__(self, array):
        self.array = array

    def __dlpack__(self, **options):
        return self.array.__dlpack__(**options)


def test_any_library_with_dlpack_is_served(rng):
    values, out = rng.random((4, 6)), np.zeros((3, 4))
    tw.transpose(OnlyDlpack(values[:, ::2]), out=OnlyDlpack(out))
    assert np.array_equal(out, values[:, ::2].T)
    out.flags.writeable = False
    with pytest.raises(tw.InputError, match="read-only"):
        tw.transpose(values[:, ::2], out=OnlyDlpack(out))


def test_a_read_only_out_is_refused(tmp_path):
    np.save(tmp_path / "out.npy", np.zeros((3, 2)))
    with pytest.raises(tw.InputError, match="out is read-only"):
        tw.transpose(np.ones((2, 3)), out=np.load(tmp_path / "out.npy", mmap_mode="r"))


def test_a_jax_array_is_read_only(jax):
    with pytest.raises(tw.InputError, match="out is read-only"):
        tw.transpose(jax.numpy.ones((2, 3)), out=jax.numpy.zeros((3, 2)))
    with pytest.raises(tw.InputError, match="outside jit"):
        jax.jit(tw.transpose)(jax.numpy.ones((2, 3)))


def test_lazy_views_of_torch_give_their_values(torch):
    a = torch.randn(4, 5, dtype=torch.complex64)
    assert torch.equal(tw.transpose(a.conj()), a.mH)
    assert torch.equal(tw.transpose(a.conj().imag), -a.imag.T)
    with pytest.raises(tw.InputError, match="lazy view"):
        tw.transpose(a, out=torch.empty(5, 4, dtype=a.dtype).conj())


def test_a_gradient_of_torch_is_never_dropped_in_silence(torch):
    a = torch.ones(2, 3, requires_grad=True)
    with pytest.raises(tw.InputError, match="detach"):
        tw.transpose(a)
    with torch.no_grad():
        assert tw.transpose(a).shape == (3, 2)
    forward = torch.autograd.forward_ad
    with forward.dual_level(), pytest.raises(tw.InputError, match="tangent"):
        tw.transpose(forward.make_dual(a.detach(), a.detach()))


@pytest.mark.filterwarnings("ignore")
def test_a_trace_of_torch_never_leaves_the_call_out(torch):
    with pytest.raises(tw.InputError, match="trace"):
        torch.jit.trace(lambda a: tw.transpose(a), torch.ones(2, 3))


def test_tensors_without_plain_memory_are_refused_in_one_line(torch):
    freed = torch.ones(3, 4)[1:]
    freed.untyped_storage().resize_(0)
    bits = torch.empty(2, 2, dtype=torch.bits8)
    for tensor in (freed, torch.ones(2, 2).to_sparse(), torch.empty(2, 2, device="meta"), bits):
        with pytest.raises(tw.InputError, match=r"^[^\n]*(no plain memory|DLPack)[^\n]*$"):
            tw.transpose(tensor)


def test_the_8_bit_floats_of_torch_are_told_apart(torch):
    a = torch.ones(2, 3).to(torch.float8_e4m3fnuz)
    assert tw.transpose(a).dtype == a.dtype
    with pytest.raises(tw.InputError, match="float8_e5m2fnuz"):
        tw.transpose(a, out=torch.ones(3, 2).to(torch.float8_e5m2fnuz))


SQUARE = np.ones((4, 4))


@pytest.mark.parametrize(
    ("a", "options", "message"),
    [
        (SQUARE, {"axes": (0, 0)}, "axes"),
        (SQUARE, {"axes": (0, 2)}, "axes"),
        (SQUARE, {"out": np.zeros((4, 5))}, "shape"),
        (SQUARE, {"out": np.zeros((4, 4), np.int64)}, "int64"),
        (SQUARE, {"out": SQUARE}, "overlaps"),
        (SQUARE, {"memory_limit": "lots"}, "lots"),
        (SQUARE, {"memory_limit": 0}, "above zero"),
        (SQUARE, {"memory_limit": -1}, "-1"),
        (SQUARE, {"device": 99}, "no GPU 99"),
        (SQUARE, {"device": "tpu"}, "not a device"),
        (SQUARE.astype(object), {}, "Python objects"),
        (np.ma.masked_equal(SQUARE, 1), {}, "mask"),
    ],
)
def test_bad_input_is_named_in_one_line(a, options, message):
    with pytest.raises(tw.InputError, match=message) as error:
        tw.transpose(a, **options)
    assert isinstance(error.value, ValueError)
    assert "\n" not in str(error.value)
    assert "--" not in str(error.value)


def test_a_list_is_no_array():
    with pytest.raises(TypeError, match="list is no array"):
        tw.transpose([[1, 2]])


def test_two_axes_to_swap_are_no_order_of_axes():
    with pytest.raises(TypeError, match="new order of all axes"):
        tw.transpose(np.ones((2, 3)), 1, 0)
