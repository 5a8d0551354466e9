"""Keywords above a table, such as `# z = 0.03`, `@MWEBV 0.1`, or names over their values."""

from __future__ import annotations

import itertools
import re

from eexsim.core.tabular import key_of

_KEYWORD = re.compile(
    r"^[#%@\\ \"]*(?:([A-Za-z][\w.()\[\] -]{0,30}?) *[:=][ ,;\t]*"
    r"|(\w+)[ ,;\t]+(?=[-+.\d])|(?<=@)(\w+) +)"
    r"(.*?)[ ,;\t\"]*$",
    re.MULTILINE,
)
_NEXT_KEYWORD = re.compile(  # of several in a line
    r"(?i)(?:(?<=\d)[\t ]|[,;]) *(?=(?:z|ra|r\.a\.|decl?\.?|e\(b-v\)|mwebv|redshift|zp) *[=:])"
)


def read_keywords(preamble: str) -> dict[str, str]:
    """The keywords by key."""
    lines = preamble.split("\n")
    text = _NEXT_KEYWORD.sub("\n", preamble)
    keywords = {}
    for *spellings, value in _KEYWORD.findall(text):
        name = "".join(spellings)
        unit = re.search(r"[(\[](h|hours?|rad)[)\]]", name)
        value = re.sub(r"^z *= *", "", value)
        keywords[key_of(name)] = f"{value} {unit[1]}" if unit else value
    for names, values in itertools.pairwise(lines[:10]):
        keys, cells = [key_of(x) for x in names.lstrip("# ").split()], values.lstrip("# ").split()
        if len(keys) == len(cells) and {"z", "redshift"} & set(keys) and {"name", "ra"} & set(keys):
            keywords |= dict(zip(keys, cells, strict=True))
    return keywords
