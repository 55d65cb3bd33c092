"""Telling from their words alone whether two short English texts say the same."""

from functools import lru_cache

from annotator.text import words

_FILLERS = frozenset(
    """at during in inside on of to is are was were be been being it its this that these those
    there they theyre he she his her their some time hours months season picture photo photograph
    image pic scene shot taken shown pictured seen here and""".split()
)
_SYNONYMS = {
    word: group[0]
    for group in map(
        str.split,
        (
            "day daytime daylight",
            "night nighttime nightime",
            "noon midday noontime",
            "sunset sundown dusk",
            "sunrise sunup dawn daybreak",
            "winter wintertime",
            "summer summertime",
            "spring springtime",
            "autumn fall",
            "lunch lunchtime",
            "dinner dinnertime supper suppertime",
            "nobody noone none 0",
            "man guy gentleman male",
            "men guys gentlemen males",
            "woman lady female",
            "women ladies females",
            "child kid",
            "children kids",
            "outdoors outside outdoor",
            "indoors indoor",
            "street road",
            "ocean sea",
            "sofa couch",
            "bathroom restroom washroom",
            "bicycle bike",
            "plane airplane aeroplane",
            "tv television",
            "grey gray",
            "big large",
            "small little",
        ),
    )
    for word in group
}
_PHRASES = {"no 1": "nobody", "no people": "nobody", "no person": "nobody", "day light": "day"}


@lru_cache(maxsize=2**16)
def gist(text: str) -> tuple[str, ...]:
    """The words that carry the meaning: ("day",) for "Daytime." and for "During the day."."""
    spaced = f" {' '.join(words(text))} "
    for phrase, word in _PHRASES.items():
        spaced = spaced.replace(f" {phrase} ", f" {word} ")
    every = spaced.split()
    kept = [word for word in every if word not in _FILLERS] or every
    return tuple(dict.fromkeys(_SYNONYMS.get(word, word) for word in kept))
