import numpy as np

from qoed_core.dynamics.noise import NoiseModel, component_correlations


def whitening_matrix(noise, count, starts=None):
    channels = len(noise.variances)
    return noise.whiten(np.eye(channels * count).reshape(channels, count, -1), starts).reshape(channels * count, -1)


def test_whitening_turns_the_models_own_covariance_into_the_identity():
    noise, lags = NoiseModel.from_std(np.array([0.3])), np.arange(150)
    covariance = (noise.variances @ component_correlations(lags))[0, np.abs(lags[:, None] - lags)]
    matrix = whitening_matrix(noise, len(lags))
    np.testing.assert_allclose(matrix @ covariance @ matrix.T, np.eye(len(lags)), atol=0.03)


def test_correlation_between_channels_is_removed():
    correlation = np.array([[1, 0.8], [0.8, 1]])
    matrix = whitening_matrix(NoiseModel(np.array([[1.0, 0, 0, 0, 0, 0]] * 2), correlation), 1)
    np.testing.assert_allclose(matrix @ correlation @ matrix.T, np.eye(2), atol=1e-12)


def test_stretches_do_not_mix():
    noise = NoiseModel.from_std(np.array([1.0]))
    matrix = whitening_matrix(noise, 80, np.array([0, 50]))
    assert not matrix[50:, :50].any()
    np.testing.assert_allclose(matrix[50:, 50:], whitening_matrix(noise, 30))
