"""Speech that eSpeak NG makes at known times, and sounds that are no speech."""

import io
import shutil
import subprocess
import wave

import numpy as np
import pytest
from scipy.signal import resample_poly

from adsray.media.types import SAMPLE_RATE

needs_espeak = pytest.mark.skipif(not shutil.which("espeak-ng"), reason="espeak-ng is not installed")


def spoken(text, voice="en-us"):
    """Without silence at either end."""
    command = ["espeak-ng", "--stdout", "-z", "-s", "150", "-v", voice, text]
    with wave.open(io.BytesIO(subprocess.run(command, capture_output=True, check=True).stdout)) as file:
        samples = np.frombuffer(file.readframes(file.getnframes()), np.int16) / 2**15
        sound = resample_poly(samples, SAMPLE_RATE, file.getframerate()).astype(np.float32)
    loud = np.flatnonzero(np.abs(sound) > 0.01)
    return sound[loud[0] : loud[-1]]


def track(duration_s, texts_by_time_s, voice="en-us"):
    sound = np.zeros(round(duration_s * SAMPLE_RATE), np.float32)
    for time_s, text in texts_by_time_s.items():
        said, start = spoken(text, voice), round(time_s * SAMPLE_RATE)
        sound[start : start + len(said)] += said
    return sound


def no_speech(seed, duration_s=12):
    """By turns silence, noise, a tone, a siren and a tune with chords and drums."""
    random = np.random.default_rng(seed)
    times_s = np.arange(round(duration_s * SAMPLE_RATE)) / SAMPLE_RATE
    noise = random.normal(size=len(times_s))
    beats = times_s * random.uniform(2, 6)
    notes_hz = 220 * 2 ** (random.choice([0, 2, 4, 7, 9, 12], int(beats[-1]) + 1)[beats.astype(int)] / 12)
    chords = sum(np.sin(2 * np.pi * notes_hz * k * times_s) / k for k in (0.5, 1, 1.5, 2, 3, 4))
    sounds = [
        noise * 1e-4 * (seed % 2),
        np.convolve(noise, np.hanning(random.integers(3, 60)), "same") / 10,
        np.sin(2 * np.pi * random.uniform(100, 3000) * times_s),
        np.sin(2 * np.pi * 600 * times_s + 200 * np.sin(random.uniform(1, 9) * times_s)),
        chords * np.exp(-3 * (beats % 1)) + noise * np.exp(-40 * (beats % 1)),
    ]
    return (0.2 * sounds[seed % len(sounds)]).astype(np.float32)
