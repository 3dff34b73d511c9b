"""The stop words of the languages that have stemmers."""

from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from fastvec._runtime.extras import import_extra

# bm25s has short lists of function words, as Snowball and NLTK do. Stopwords ISO has many more
# languages, but its lists for these would drop words such as "Gott", "trabajo" and "война".
_IN_BM25S = (
    *("danish", "dutch", "french", "german", "italian", "norwegian", "portuguese", "russian"),
    *("spanish", "swedish", "turkish"),
)
_IN_STOPWORDS_ISO = {
    **{"arabic": "ar", "armenian": "hy", "basque": "eu", "catalan": "ca", "czech": "cs"},
    **{"esperanto": "eo", "estonian": "et", "finnish": "fi", "greek": "el", "hindi": "hi"},
    **{"hungarian": "hu", "indonesian": "id", "irish": "ga", "lithuanian": "lt", "persian": "fa"},
    **{"polish": "pl", "romanian": "ro", "sesotho": "st"},
}
LANGUAGES = tuple(sorted(["english", *_IN_BM25S, *_IN_STOPWORDS_ISO]))


def stop_list(language: str) -> list[str]:
    """The language's stop words, in order."""
    if language not in LANGUAGES:
        raise ValueError(
            f"There are no stop_words for {language!r}. Pass a list of words, or one of: "
            f"{', '.join(LANGUAGES)}."
        )
    if language == "english":
        return sorted(ENGLISH_STOP_WORDS)
    module = "bm25s.stopwords" if language in _IN_BM25S else "stopwordsiso"
    lists = import_extra(module, extra="stopwords", purpose=f"stop_words={language!r}")
    if language in _IN_BM25S:
        return sorted(getattr(lists, f"STOPWORDS_{language.upper()}"))
    return sorted(lists.stopwords(_IN_STOPWORDS_ISO[language]))
