import numpy as np
import pytest

from qoed_core.errors import QoedError
from qoed_core.parameters.space import Parameter, ParameterSpace

SPACE = ParameterSpace(
    [
        Parameter("cart.mass", "kg", "mass", 2.0, 0.5, lower=0),
        Parameter("wheel.friction", "N m", "friction", 0.3, 0.1),
        Parameter("wheel.damping", "N m s/rad", "damping", 0.1, 0.2),
    ]
)


def test_fixed_parameters_leave_the_vector_and_keep_their_prior():
    space = SPACE.fix(["*.friction"])
    assert space.names == ("cart.mass", "wheel.damping")
    assert space.by_name(np.array([5.0, 7.0])) == {"cart.mass": 5.0, "wheel.friction": 0.3, "wheel.damping": 7.0}


def test_later_priors_win_and_none_keeps_what_is_there():
    space = SPACE.with_priors({"wheel.*": (1.0, 3.0), "wheel.damping": (None, 4.0)})
    assert space.prior.tolist() == [2.0, 1.0, 1.0]
    assert space.prior_std.tolist() == [0.5, 3.0, 4.0]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda: SPACE.fix(["kart.*"]), "things cart, wheel"),
        (lambda: SPACE.fix(["*"]), "Every parameter is fixed"),
        (lambda: SPACE.with_priors({"cart.mass": (-1.0, None)}), "from 0 to inf"),
        (lambda: SPACE.with_priors({"cart.mass": (np.nan, None)}), "finite"),
        (lambda: SPACE.with_priors({"cart.mass": (None, 0.0)}), "above zero"),
    ],
)
def test_errors_say_what_would_be_accepted(change, message):
    with pytest.raises(QoedError, match=message):
        change()
