"""This script makes the manual's pictures from the real studies. `make pictures` runs it.

It needs chromium, and the studies in the folder `REGULENS_SHARED` (default `../shared`). Name some
analyses, as in `make pictures ARGS=biclusters`, to make only theirs.
"""

import io
import os
import sys
from pathlib import Path
from urllib.parse import urlencode

from PIL import Image
from playwright.sync_api import Page

ROOT = Path(__file__).parents[1]
sys.path.insert(0, str(ROOT / "benchmarks"))

from browsing import await_result, chromium, served, slider, visit  # noqa: E402

IMAGES = ROOT / "docs/images"
STUDIES = Path(os.environ.get("REGULENS_SHARED", ROOT.parent / "shared")) / "studies"
# Each analysis has a study, and settings that differ from that study's. The captions name both.
PICTURES = {
    "motif_rules": ("heart_limb", {}),
    "mark_rules": ("yeast", {"min_confidence": 0.6}),
    "biclusters": ("enhancers", {}),
    "region_selection": ("mouse", {}),
    "tissue_specificity": ("gm12878", {}),
}
LIFTS = (1.4, 1.7, 2, 2.3)  # where the README's slider stops
STILL_BYTES = 100_000
ANIMATION_BYTES = 400_000


def settled(page: Page) -> Image.Image:
    """Return a screenshot, once no job is running and the page has stopped changing."""
    earlier = b""
    for _ in range(200):
        page.wait_for_timeout(2000)
        if page.locator(".fault").count():
            sys.exit(f"The page has a fault: {page.locator('.fault').first.inner_text()}")
        if page.locator(".toast").count():
            continue
        if (shot := page.screenshot()) == earlier:
            return Image.open(io.BytesIO(shot)).convert("RGB")
        earlier = shot
    sys.exit("The page did not come to rest.")


def sliding(page: Page) -> list[Image.Image]:
    """Return a frame for each stop of the slider of lift."""
    frames = []
    for lift in LIFTS:
        slider(page, "Lift").fill(str(lift))
        frames.append(settled(page))
    return frames


def save(name: str, frames: list[Image.Image], most_bytes: int) -> None:
    """Write a picture, or an animation, at the best quality that keeps it within a size."""
    path = IMAGES / f"{name}.webp"
    for quality in range(90, 0, -10):
        frames[0].save(path, append_images=frames[1:], duration=900, quality=quality, method=6)
        if path.stat().st_size <= most_bytes:
            print(f"{path.name}: {path.stat().st_size // 1000} kB at quality {quality}", flush=True)
            return
    sys.exit(f"{path.name} does not fit in {most_bytes:,} bytes.")


def main(keys: list[str]) -> None:
    with chromium() as browser:
        for key in keys:
            study, settings = PICTURES[key]
            command = [sys.executable, "-m", "regulens", "serve", STUDIES / f"{study}.toml"]
            with served(*command) as (url, _server):
                query = f"&{urlencode({'page': key} | settings)}" if settings else ""
                page = visit(browser, url + query)
                await_result(page)
                still = settled(page)
                save(key.replace("_", "-"), [still], STILL_BYTES)
                if key == "motif_rules":
                    save("slider", [still, *sliding(page)], ANIMATION_BYTES)
                page.close()


if __name__ == "__main__":
    main(sys.argv[1:] or list(PICTURES))
