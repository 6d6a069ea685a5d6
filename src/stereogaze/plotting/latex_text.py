"""Escaping and measuring text for LaTeX."""

import re
import unicodedata

_GREEK_LETTERS = (
    *("alpha", "beta", "gamma", "delta", "epsilon", "zeta", "eta", "theta", "iota", "kappa", "mu"),
    *("nu", "xi", "pi", "rho", "sigma", "tau", "upsilon", "phi", "chi", "psi", "omega"),
)
_ESCAPES = (
    {character: rf"\{character}" for character in "&%$#_{}"}
    | {character: f"{{{character}}}" for character in "[]*`"}
    | {unicodedata.lookup(f"GREEK SMALL LETTER {name}"): rf"$\{name}$" for name in _GREEK_LETTERS}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "\N{PLUS-MINUS SIGN}": r"$\pm$",
        "\N{MINUS SIGN}": "$-$",
        "\N{MULTIPLICATION SIGN}": r"$\times$",
        "\N{DEGREE SIGN}": r"\textdegree{}",
    }
)
# The accented letters and punctuation that pdfLaTeX typesets in its default font encoding.
_SUPPORTED_CHARACTER = re.compile(
    r"[ -~À-ÏÑ-ÖØ-Ýß-ïñ-öø-ýÿĂăĆ-ďĒ-ėĚ-ġİıŁ-ńŇňŌ-šŤťŪ-űŹ-ž\u2013\u2014\u2018\u2019\u201c\u201d]"
)
_WIDTHS_EM = {
    **dict.fromkeys(" .,", 0.25),
    **dict.fromkeys("ijlt:;/", 0.28),
    **dict.fromkeys("frI()[]-'!", 0.34),
    **dict.fromkeys("acesz", 0.45),
    **dict.fromkeys("0123456789bdghknopquvxy_", 0.5),
    **dict.fromkeys("+=FJLPST", 0.62),
    **dict.fromkeys("ABCDEGHKNOQRUVXYZw", 0.73),
    **dict.fromkeys("m%<>\N{PLUS-MINUS SIGN}\N{MINUS SIGN}", 0.84),
}
"""Upper bounds of the widths in Times. Any other character is at most 1 em wide."""
_CODE_POINT_WIDTH_EM = 5.0


def escape_latex(text: str) -> str:
    """Escape `text`. pdfLaTeX prints the code point of a character for which it has no glyph."""
    characters = unicodedata.normalize("NFC", " ".join(text.split()))
    return re.sub(r"-(?=-)", "-{}", "".join(map(_escape_character, characters)))


def measure_text(text: str) -> float:
    """Return an upper bound of the width of `text` in em."""
    return sum(
        _WIDTHS_EM.get(character, 1.0) if _has_glyph(character) else _CODE_POINT_WIDTH_EM
        for character in text
    )


def list_words(text: str) -> list[str]:
    """Split `text` at spaces, except for those in "± 95% CI"."""
    return re.findall(r"(?:± )?\d+% CI\b\S*|\S+", text)


def wrap_text(text: str, width_em: float) -> list[str]:
    """Break `text` at spaces into lines of at most `width_em`, or of a single word."""
    lines: list[str] = []
    for word in list_words(text):
        if lines and measure_text(f"{lines[-1]} {word}") <= width_em:
            lines[-1] += f" {word}"
        else:
            lines.append(word)
    return lines


def split_word(word: str, width_em: float) -> list[str]:
    """Split `word` into fragments of at most `width_em`."""
    fragments = [""]
    for character in word:
        if fragments[-1] and measure_text(fragments[-1] + character) > width_em:
            fragments.append("")
        fragments[-1] += character
    return fragments


def _has_glyph(character: str) -> bool:
    return character in _ESCAPES or bool(_SUPPORTED_CHARACTER.match(character))


def _escape_character(character: str) -> str:
    if _has_glyph(character):
        return _ESCAPES.get(character, character)
    code_point = f"(U+{ord(character):04X})"
    if not character.isprintable():
        return code_point
    # Only XeTeX and LuaTeX, which read Unicode, define \Uchar.
    return rf"\ifdefined\Uchar {character}\else {code_point}\fi{{}}"
