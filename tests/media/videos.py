"""Small videos of every awkward kind, made with PyAV.

write_video(path, numbered(25), sound=tone(1.0))
"""

from fractions import Fraction

import av
import cv2
import numpy as np
from PIL import Image

WIDTH, HEIGHT = 96, 64
SOUND_RATE = 48_000
QUARTERS = np.array([[(200, 40, 40), (40, 180, 60)], [(50, 60, 200), (210, 200, 50)]], np.uint8)
"""The colours of the test card."""

_ENCODER_OPTIONS = {
    "libx264": {"preset": "veryfast", "crf": "12"},
    "libx265": {"preset": "ultrafast", "x265-params": "log-level=none:pools=1:crf=12"},
    "libsvtav1": {"preset": "12", "crf": "10", "svtav1-params": "lp=1"},
    "libvpx-vp9": {"deadline": "realtime", "crf": "10"},
}


def card(width=WIDTH, height=HEIGHT):
    """Four colours that tell every turn and mirroring apart."""
    return cv2.resize(QUARTERS, (width, height), interpolation=cv2.INTER_NEAREST)


def quarters_of(picture):
    height, width = picture.shape[:2]
    return picture[height // 4 :: height // 2, width // 4 :: width // 2][:2, :2].astype(int)


def numbered(count, width=WIDTH, height=HEIGHT):
    """Frames that show their own number in binary, for `number_of` to read."""
    bits = np.unpackbits(np.arange(count, dtype=np.uint8)[:, None], axis=1)
    rows = np.repeat(bits[:, None, :, None] * 255, 3, axis=-1)
    return [cv2.resize(row, (width, height), interpolation=cv2.INTER_NEAREST) for row in rows]


def number_of(picture):
    height, width = picture.shape[:2]
    return int(np.packbits(picture[height // 2, width // 16 :: width // 8, 1] > 127)[0])


def footage(seed, count, *, speed=0.5, width=WIDTH, height=HEIGHT):
    """One shot: a pan over a random landscape, at `speed` pixels a frame."""
    length = width + int(speed * count) + 1
    rng = np.random.default_rng(seed)
    blobs = rng.integers(30, 200, (height // 8, length // 8, 1)) + rng.integers(-30, 30, 3)
    landscape = cv2.resize(blobs.astype(np.uint8), (length, height), interpolation=cv2.INTER_CUBIC)
    centres = [((width - 1) / 2 + speed * index, (height - 1) / 2) for index in range(count)]
    return [cv2.getRectSubPix(landscape, (width, height), centre) for centre in centres]


def tone(duration_s, *, after_s=0.0, channels=1, hz=440):
    """[channels, samples]: silence, then a sine at half of full scale."""
    times_s = np.arange(round(duration_s * SOUND_RATE)) / SOUND_RATE
    wave = 0.5 * np.sin(2 * np.pi * hz * times_s) * (times_s >= after_s)
    return np.tile(wave, (channels, 1)).astype(np.float32)


def title(ink=(255, 255, 255), paper=(0, 0, 0), text="ACME", width=WIDTH, height=HEIGHT):
    """A card with a line of text. Colours of four numbers give RGBA."""
    mask = cv2.putText(
        np.zeros((HEIGHT, WIDTH), np.uint8), text, (14, 40), cv2.FONT_HERSHEY_SIMPLEX, 0.7, 255, 2
    )
    return np.where(cv2.resize(mask, (width, height))[..., None] > 127, ink, paper).astype(np.uint8)


def write_animation(path, pictures, durations_ms, **options):
    first, *others = map(Image.fromarray, pictures)
    first.save(path, save_all=True, append_images=others, duration=durations_ms, loop=0, **options)
    return path


def write_video(
    path,
    pictures,
    *,
    fps=25,
    ticks=None,
    codec="libx264",
    pixel_format="yuv420p",
    options=None,
    container=None,
    container_options=None,
    turn=None,
    sound=None,
    sound_codec="aac",
    sound_start_s=0.0,
    timecode=None,
    **codec_settings,
):
    """Encode RGB or RGBA pictures, and return the path. A list of sounds gives a track for each.

    `ticks` are the frames' timestamps in units of 1 / fps. `turn` is (degrees anticlockwise, mirrored).
    `codec_settings` go to the encoder: sample_aspect_ratio, colorspace, color_range, color_trc and so on.
    """
    with av.open(str(path), "w", format=container, container_options=container_options) as output:
        if len(pictures):
            settings = _ENCODER_OPTIONS.get(codec, {}) | (options or {})
            video = output.add_stream(codec, fps, settings, pix_fmt=pixel_format, thread_count=1)
            video.height, video.width = pictures[0].shape[:2]
            for name, value in codec_settings.items():
                setattr(video.codec_context, name, value)
            if turn:
                video.set_display_rotation(turn[0], hflip=turn[1])
            if timecode:
                output.metadata["timecode"] = timecode
        sounds = sound if isinstance(sound, list) else [sound] * (sound is not None)
        layouts = [{1: "mono", 2: "stereo", 6: "5.1"}[len(wave)] for wave in sounds]
        tracks = [output.add_stream(sound_codec, SOUND_RATE, layout=layout) for layout in layouts]
        packets = []
        if len(pictures):
            packets += _encode_pictures(video, pictures, ticks or range(len(pictures)), fps)
        for audio, wave in zip(tracks, sounds, strict=True):
            packets += _encode_sound(audio, wave, sound_start_s)
        output.mux(sorted(packets, key=lambda packet: packet.dts * packet.time_base))
    return path


def write_song_with_cover(path):
    with av.open(str(path), "w", format="mp4") as output:
        audio = output.add_stream("aac", SOUND_RATE, layout="mono")
        cover = output.add_stream("mjpeg", 1, pix_fmt="yuvj420p", width=WIDTH, height=HEIGHT)
        cover.disposition = av.stream.Disposition.attached_pic
        output.mux([*_encode_pictures(cover, [card()], [0], 1), *_encode_sound(audio, tone(1), 0)])
    return path


def _encode_pictures(video, pictures, ticks, fps):
    context = video.codec_context
    matrix = {1: "itu709", 9: "bt2020"}.get(context.colorspace, "itu601")
    packets = []
    for picture, tick in zip(pictures, ticks, strict=True):
        layout = "rgba" if picture.shape[2] == 4 else "rgb24"
        frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(picture), layout).reformat(
            format=context.pix_fmt, dst_colorspace=matrix, dst_color_range=context.color_range, threads=1
        )
        frame.pts, frame.time_base = tick, 1 / Fraction(fps)
        packets += video.encode(frame)
    return packets + video.encode(None)


def _encode_sound(audio, sound, start_s):
    frame = av.AudioFrame.from_ndarray(sound, "fltp", audio.layout.name)
    frame.rate, frame.time_base, frame.pts = SOUND_RATE, Fraction(1, SOUND_RATE), round(start_s * SOUND_RATE)
    return audio.encode(frame) + audio.encode(None)


def copy_from(source, path, *, first_packet):
    """Cut off a silent video's start without encoding it again, as trimming tools do."""
    with av.open(str(source)) as original, av.open(str(path), "w") as output:
        track = output.add_stream_from_template(original.streams.video[0])
        for packet in list(original.demux(video=0))[first_packet:-1]:
            packet.stream = track
            output.mux(packet)
    return path
