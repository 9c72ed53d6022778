import numpy as np
import pytest
import scipy.linalg
import scipy.sparse

import tilewright as tw


@pytest.fixture
def matrix(rng):
    values = rng.random((60, 60)) * (rng.random((60, 60)) < 0.1)
    return values + 10 * np.eye(60)


@pytest.mark.parametrize("form", ["csr_array", "csc_matrix", "coo_array", "dia_matrix"])
def test_every_sparse_format_is_solved(matrix, rng, form):
    factors = tw.Factors(getattr(scipy.sparse, form)(np.triu(np.tril(matrix, 5), -5)))
    b = rng.random(60)
    assert factors.shape == (60, 60)
    np.testing.assert_allclose(np.triu(np.tril(matrix, 5), -5) @ factors.solve(b), b, atol=1e-12)


def test_the_vectors_may_be_any_view(mutable_arrays, matrix, rng):
    factors = tw.Factors(scipy.sparse.csr_array(matrix))
    b = rng.random((5, 60))
    x = factors.solve(mutable_arrays.make(b).T)
    np.testing.assert_allclose(mutable_arrays.read(x), np.linalg.solve(matrix, b.T), atol=1e-12)
    out = mutable_arrays.make(np.zeros((5, 60))).T
    factors.solve(mutable_arrays.make(b).T, out=out)
    np.testing.assert_allclose(mutable_arrays.read(out), mutable_arrays.read(x), atol=1e-12)
    column = factors.solve(mutable_arrays.make(b.T.copy())[:, 2])
    np.testing.assert_allclose(matrix @ mutable_arrays.read(column), b[2], atol=1e-12)


def test_existing_triangles_are_taken(matrix, rng):
    lower, upper = np.tril(matrix), np.triu(matrix)
    factors = tw.Factors.from_triangles(*map(scipy.sparse.csr_array, (lower, upper)))
    b = rng.random(60)
    np.testing.assert_allclose(lower @ upper @ factors.solve(b), b, atol=1e-12)


def test_an_ill_conditioned_matrix_needs_consent():
    hilbert = scipy.sparse.csr_array(scipy.linalg.hilbert(12))
    with pytest.raises(tw.InputError, match="ill-conditioned"):
        tw.Factors(hilbert)
    assert tw.Factors(hilbert, allow_inaccurate=True).solve(np.ones(12)).shape == (12,)


def test_bad_input_is_refused():
    eye = scipy.sparse.identity(3, format="csr")
    for matrix, message in [(eye[:2], "square"), (eye * 1j, "complex"), (eye * 0, "singular")]:
        with pytest.raises(tw.InputError, match=message):
            tw.Factors(matrix)
    for b, message in [(np.ones(4), "shape"), (np.ones(3, np.float32), "float64")]:
        with pytest.raises(tw.InputError, match=message):
            tw.Factors(eye).solve(b)
    with pytest.raises(TypeError, match="SciPy"):
        tw.Factors(np.eye(3))
