"""What a Cleaner does, said slowly with `re` and `html`."""

import html
import re
import unicodedata
from html.entities import html5

from fastvec._tokens import unspaced
from fastvec._tokens.patterns import MARKS

KINDS = ["html", "urls", "emails", "mentions", "numbers"]
# Text made of these finds the edges of every rule.
FRAGMENTS = [
    *"<<>>&;#@@..::,/\"'=-+%_!?()[] \n\t\0aAbIx019é猫٣İ😀\u0301\u0307\u00ad\u0640\ud800",
    *("<a", "<b>", "</b>", "<br/>", "<a b=", "<!--", "-->", "<![CDATA[", "<![if", "<!d", "<?x"),
    *("<script>", "</SCRIPT >", "<style a>", "</style>", "<script/>", "<scripts>"),
    *("&amp", "&amp;", "&lt;", "&shy;", "&nGt;", "&copy", "&#", "&#x", "64", "146", "D800", "1e9"),
    *("http", "://", "://", "www.", "WWW.", "a.b", ".com", "3.5", "me@", "@me"),
]

WORD = rf"[\w{MARKS}]"
LETTER = rf"(?:(?!{unspaced.LETTER}){WORD})"
SPACE = r"[ \t\n\f\r]"
NAME = re.compile(rf"<[/!?]?([A-Za-z][A-Za-z0-9:_-]*)(?={SPACE}|/?>)")
QUOTED = re.compile(rf"""(?:={SPACE}*+(?:"[^"]*+"?|'[^']*+'?)|[^<>])*+""")
PLAIN = re.compile("[^<>]*>")
REFERENCE = re.compile("&(?:#([0-9]+);?|#[xX]([0-9a-fA-F]+);?|([A-Za-z0-9]++(?!=);?))")
URL = re.compile(
    rf"((?<![A-Za-z0-9+])[A-Za-z0-9+]+://|(?<!{LETTER})(?<!@)[wW]{{3}}\.(?={LETTER}))"
    rf"""((?:(?![<>"])[!-~]|{LETTER})*)"""
)
ATOM, LABEL = rf"(?:{LETTER}|[+%'-])++", rf"(?:{LETTER}|-)++"
EMAIL = re.compile(rf"{ATOM}(?:\.{ATOM})*@{LABEL}(?:\.{LABEL})*\.(?![0-9]){LABEL}")
MENTION = re.compile(rf"(?<!{LETTER})(?:@(?:{LETTER}+|{WORD}+))+")
NUMBER = re.compile(r"\d+(?:[.,:]\d+)*")


def clean(text, remove=(), lowercase=True, normalize="NFC"):
    text = without_invisible(text)
    if "html" in remove:
        text = without_html(text)
    if "urls" in remove:
        text = URL.sub(lambda url: " " + url[2][len(url[2].rstrip(".,;:!?')]}")) :], text)
    if "emails" in remove:
        text = EMAIL.sub(" ", text)
    if "mentions" in remove:
        text = MENTION.sub(lambda names: " " * names[0].count("@"), text)
    if "numbers" in remove:
        text = NUMBER.sub(lambda number: number[0] if touches_letter(number) else " ", text)
    if lowercase == "turkish":
        text = re.sub("I(?![\u0300-\u033f])", "ı", re.sub("İ|I\u0307", "i", text))
    text = text.lower() if lowercase else text
    return unicodedata.normalize(normalize, text) if normalize else text


def without_invisible(text):
    return text.replace("\u00ad", "").replace("\u0640", "")


def touches_letter(match):
    before, after = match.string[: match.start()][-1:], match.string[match.end() :][:1]
    return re.search(LETTER, before + after)


def without_html(text):
    kept, position, quotes_count_from = [], 0, 0
    while position < len(text):
        end, replacement = None, " "
        if text.startswith("<!--", position):
            end = (close := text.find("-->", position + 2)) >= 0 and close + 3
        elif text[position : position + 9].lower() == "<![cdata[":
            end = position + 9
        elif text.startswith("<![", position):
            end = (tag := PLAIN.match(text, position + 2)) and tag.end()
        elif name := NAME.match(text, position):
            if name.end() >= quotes_count_from:
                stop = QUOTED.match(text, name.end()).end()
                end = text.startswith(">", stop) and stop + 1
                quotes_count_from = quotes_count_from if end else stop
            end = end or ((tag := PLAIN.match(text, name.end())) and tag.end())
            if end and name[0].lower() in ("<script", "<style") and text[end - 2] != "/":
                closing = re.compile(f"</{name[1]}{SPACE}*>", re.I | re.A).search(text, end)
                end = closing.end() if closing else end
        elif (found := REFERENCE.match(text, position)) and (not found[3] or found[3] in html5):
            end, replacement = found.end(), without_invisible(decoded(found))
        kept.append(replacement if end else text[position])
        position = end or position + 1
    return "".join(kept)


def decoded(reference):
    """`html.unescape` deletes control characters and noncharacters, which browsers keep."""
    return html.unescape(reference[0]) or chr(
        int(reference[1] or "0x" + reference[2], 0 if reference[2] else 10)
    )
