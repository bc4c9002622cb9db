import numpy as np
import pytest

from qoed_core.information import fisher_matrix


@pytest.fixture(params=range(8))
def rng(request):
    return np.random.default_rng(request.param)


@pytest.fixture
def draw(rng):
    """Draw Fisher matrices of a given rank, whose parameters differ in strength and are correlated."""

    def fishers(*batch, size=7, rank=12):
        mixing = (np.eye(size) + 0.4 * rng.normal(size=(size, size))) * 10 ** rng.uniform(-0.5, 0.5, size)
        return fisher_matrix(rng.normal(size=(*batch, rank, size)) @ mixing)

    return fishers
