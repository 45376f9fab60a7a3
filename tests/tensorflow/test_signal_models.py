"""Models made of tf.signal and tf.audio run in graft as in TensorFlow, and their rewrites can be verified."""

import numpy as np
import pytest
import tensorflow as tf
from tf_check import read_graph, run_graph, run_saved_model

SAMPLES = 1200
AUDIO = np.random.default_rng(0).uniform(-1, 1, [2, SAMPLES]).astype(np.float32)


def dense_layer(x):
    """Something for the rules to fold."""
    weights = np.random.default_rng(1).normal(size=[x.shape[-1], 5]).astype(np.float32)
    return tf.matmul(tf.reshape(x, [-1, x.shape[-1]]), weights) * 0.5 + 0.25


def enhancer(x):
    spectra = tf.signal.stft(x, 200, 100)
    magnitudes = tf.abs(spectra)
    masked = tf.cast(magnitudes * tf.sigmoid(magnitudes - 4), tf.complex64)
    turned = masked * tf.exp(1j * tf.cast(tf.math.angle(spectra), tf.complex64))
    window = tf.signal.inverse_stft_window_fn(100)
    return dense_layer(tf.signal.inverse_stft(turned, 200, 100, window_fn=window))


def cepstrum(x):
    magnitudes = tf.abs(tf.signal.stft(x, 400, 160, pad_end=True))
    mels = tf.tensordot(magnitudes, tf.signal.linear_to_mel_weight_matrix(20, 257, 16000), 1)
    return dense_layer(tf.signal.mfccs_from_log_mel_spectrograms(tf.math.log(mels + 1e-3)))


def cosine_transforms(x):
    return dense_layer(tf.add_n([tf.signal.dct(x[:, :74], kind) for kind in (1, 2, 3, 4)]))


def lapped_transform(x):
    return dense_layer(tf.signal.inverse_mdct(tf.signal.mdct(x, 80)))


def token_mixer(x):
    spectra = tf.signal.fftshift(tf.signal.fft2d(tf.cast(tf.reshape(x, [-1, 30, 40]), tf.complex64)), [1, 2])
    return dense_layer(tf.math.real(spectra * tf.math.conj(spectra[:, :1])))


def keyword_spotter(x):
    audio, rate = tf.audio.decode_wav(tf.audio.encode_wav(tf.reshape(x, [-1, 1]), 16000), 1, SAMPLES)
    powers = tf.raw_ops.AudioSpectrogram(input=audio, window_size=480, stride=160, magnitude_squared=True)
    return dense_layer(tf.raw_ops.Mfcc(spectrogram=powers, sample_rate=rate))


@pytest.mark.parametrize(
    "serve", [enhancer, cepstrum, cosine_transforms, lapped_transform, token_mixer, keyword_spotter]
)
def test_runs_and_is_rewritten_to_the_same_values(serve, graft, tmp_path):
    model, feeds = tmp_path / "model", {"x": AUDIO}
    function = tf.function(lambda x: {"y": serve(x)}, [tf.TensorSpec([None, SAMPLES], name="x")])
    tf.saved_model.save(tf.Module(), model, signatures=function.get_concrete_function())
    np.savez(tmp_path / "feeds.npz", **feeds)
    expected = run_saved_model(model, feeds)["y"]

    graft("run", model, "--feeds", tmp_path / "feeds.npz", "--check-shapes", "-o", tmp_path / "out.npz")
    graft("rewrite", model, "--rules", "inference", "--verify", "require", "-o", tmp_path / "out.pb")
    rewritten = run_graph(read_graph(tmp_path / "out.pb"), feeds, ["y"], [])
    for results in np.load(tmp_path / "out.npz"), rewritten:
        np.testing.assert_allclose(results["y"], expected, 0, 2e-5 * np.abs(expected).max(), strict=True)
