"""Snakemake's HTML report, with the findings first, compact images and escaped data."""

import base64
import dataclasses
import io
import json
import re
from collections.abc import Callable, Collection, Sequence
from functools import partial
from typing import Any

from jinja2 import ChoiceLoader, DictLoader
from PIL import Image
from snakemake.report.html_reporter import Reporter

from stereogaze.study.pipeline.findings import Findings

_TEMPLATE_NAME = "index.html.jinja2"
_IMAGE_BUDGET_BYTES = 4_000_000  # as data URIs; Snakemake's scripts take about 3 MB more
_PREVIEW_MEGAPIXELS = (4.0, 2.5, 1.5, 1.0, 0.6)
_MAX_WEBP_SIDE_PX = 16383
_FRONT_PAGE_STYLE = """<style>
#app div:has(> #rulegraph) {flex-direction: column; align-self: flex-start; min-width: 0}
#app .prose:has(#findings) {max-width: 60rem; padding: 0 1rem}
#findings h2 {margin-top: 0.8em}
#findings th, #findings td {padding-top: 0.15em; padding-bottom: 0.15em}
#findings img {max-height: 28rem; margin: 1em 0}
#rulegraph {max-height: none}
</style>"""


def customize_report_plugin(plugin: Any, read_findings: Callable[[], Sequence[Findings]]) -> Any:
    """Return Snakemake's HTML report plugin with this module's reporter, or any other as it is."""
    if plugin.reporter is not Reporter:
        return plugin
    return dataclasses.replace(plugin, reporter=partial(_FindingsReporter, read_findings))


class _FindingsReporter(Reporter):  # type: ignore[misc]
    def __init__(
        self, read_findings: Callable[[], Sequence[Findings]], *args: Any, **kwargs: Any
    ) -> None:
        super().__init__(*args, **kwargs)
        sections = (
            findings.format_html(findings.figure and _encode_preview(findings.figure, 1.0))
            for findings in read_findings()
        )
        if content := "".join(sections):
            front_page = f'{_FRONT_PAGE_STYLE}<div id="findings">{content}</div>'
            self.workflow_description: str = front_page + self.workflow_description

        # Snakemake pastes JSON into <script> elements, where `</script>` in a label ends them.
        source = self.env.loader.get_source(self.env, _TEMPLATE_NAME)[0]
        source = re.sub(r"(var \w+ = \{\{.+?)\}\};", r"\1|escape_json}};", source)
        if self.mode_embedded:
            source = source.replace("{{results|", "{{results|embed_previews|")
        self.env.loader = ChoiceLoader([DictLoader({_TEMPLATE_NAME: source}), self.env.loader])
        self.env.filters["escape_json"] = lambda text: text.replace("<", r"\u003c")
        self.env.filters["embed_previews"] = _embed_previews


def _embed_previews(results_json: str) -> str:
    """Replace each PNG file in the report's list of results with a smaller WebP image."""
    results = json.loads(results_json)
    paths = [path for path, entry in results.items() if entry["mime_type"] == "image/png"]
    for path, uri in zip(paths, _encode_within_budget(paths), strict=True):
        results[path] |= {"data_uri": uri, "name": results[path]["name"][:-3] + "webp"}
    return json.dumps(results)


def _encode_within_budget(paths: Collection[str]) -> list[str]:
    for megapixels in _PREVIEW_MEGAPIXELS:
        uris = [_encode_preview(path, megapixels) for path in paths]
        if sum(map(len, uris)) <= _IMAGE_BUDGET_BYTES:
            break
    return uris


def _encode_preview(path: str, max_megapixels: float) -> str:
    """Return the image as a WebP data URI of at most `max_megapixels`."""
    buffer = io.BytesIO()
    with Image.open(path) as image:
        scale = (1e6 * max_megapixels / (image.width * image.height)) ** 0.5
        side_px = min(round(scale * max(image.size)), _MAX_WEBP_SIDE_PX)
        image.thumbnail((side_px, side_px), Image.Resampling.LANCZOS)
        image.save(buffer, "WEBP", quality=80, method=2)
    return f"data:image/webp;base64,{base64.b64encode(buffer.getvalue()).decode()}"
