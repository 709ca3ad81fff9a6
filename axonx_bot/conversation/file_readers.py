"""Turns a file's bytes into what a model can read. Each function runs in a child process, so this imports little."""

from io import BytesIO

MAX_IMAGE_SIDE = 1568  # the model's API scales anything larger down
MAX_IMAGE_PIXELS = 50_000_000
MAX_SOURCE_SIDE = 65_535  # JPEG's own limit. Each row of an image costs memory, however short it is


def as_jpeg(data: bytes) -> bytes:
    """Drawn afresh, so that the model's API gets no image that it would refuse."""
    from PIL import Image, ImageOps

    with Image.open(BytesIO(data), formats=("PNG", "JPEG", "GIF", "WEBP")) as image:
        if image.width * image.height > MAX_IMAGE_PIXELS or max(image.size) > MAX_SOURCE_SIDE:
            raise ValueError(f"The image is {image.width} by {image.height} pixels")
        image.thumbnail((MAX_IMAGE_SIDE, MAX_IMAGE_SIDE))
        upright = ImageOps.exif_transpose(image).convert("RGBA")
    on_white = Image.alpha_composite(Image.new("RGBA", upright.size, "white"), upright)
    drawn = BytesIO()
    on_white.convert("RGB").save(drawn, "JPEG", quality=90)
    return drawn.getvalue()
